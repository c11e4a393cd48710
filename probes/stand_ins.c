/* What the source declares and nothing defines. Each has an address of its own, and a call traps. */
{% for name in data -%}
void *data_{{ loop.index }}[512] __asm__("{{ name }}") = {0};
{% endfor -%}
{% for name in functions -%}
void function_{{ loop.index }}(void) __asm__("{{ name }}");
void function_{{ loop.index }}(void) { __builtin_trap(); }
{% endfor -%}
