/* Reads MinGW's <{{ name }}> as gcc would, and leaves the source to see the compiler as Microsoft's. */
{% for (macro_name, value) in macros -%}
#pragma push_macro("{{ macro_name }}")
#undef {{ macro_name }}
{% if !value.is_empty() -%}
#define {{ macro_name }} {{ value }}
{% endif -%}
{% endfor -%}
#include_next <{{ name }}>
{% for (macro_name, _) in macros -%}
#pragma pop_macro("{{ macro_name }}")
{% endfor -%}
#ifdef LAYOUTPROBE_MARK_CONSTANTS
/* The constants that differ in Microsoft's library. */
{% for constant in ["L_tmpnam", "L_tmpnam_s", "TMP_MAX", "TMP_MAX_S", "PATH_MAX"] -%}
#ifdef {{ constant }}
#undef {{ constant }}
#define {{ constant }} layoutprobe_constant
#endif
{% endfor -%}
#endif
