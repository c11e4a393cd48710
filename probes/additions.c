#line 1 "{{ crate::probe::MARKER }}"
/* Types that were asked for by expression. The source may have left a packing in force. */
#pragma pack()
{% if !additions.is_empty() -%}
#undef typedef
#undef __typeof__
#undef enum
#undef sizeof
{% endif -%}
{% for addition in additions -%}
{{ Owner(is_blamed.then_some(*loop.index0)) }}
{% let hidden = addition.hidden_macros(*is_cxx) -%}
{% for name in hidden.iter() -%}
#pragma push_macro("{{ name }}")
#undef {{ name }}
{% endfor -%}
{% if !addition.declarations.is_empty() -%}
{{ addition.declarations }}
{% endif -%}
typedef __typeof__({{ addition.expression }}) layoutprobe_asked_{{ loop.index0 }};
{% if is_cxx -%}
enum { layoutprobe_is_type_{{ loop.index0 }} = __is_union({{ addition.expression }}) + !sizeof(layoutprobe_asked_{{ loop.index0 }}) };
{% else -%}
enum { layoutprobe_is_type_{{ loop.index0 }} = __builtin_types_compatible_p({{ addition.expression }}, layoutprobe_start) };
{% endif -%}
{% for name in hidden.iter() -%}
#pragma pop_macro("{{ name }}")
{% endfor -%}
{% endfor -%}
/*@*/
