
/* Types that were asked for by expression. The source may have left a packing in force. */
#pragma pack()
{% for addition in additions -%}
#line 1 "{{ crate::probe::MARKER }}{{ loop.index0 }}"
{% if !addition.declarations.is_empty() -%}
{{ addition.declarations }}
{% endif -%}
typedef __typeof__({{ addition.expression }}) layoutprobe_asked_{{ loop.index0 }};
{% if is_cxx -%}
enum { layoutprobe_is_type_{{ loop.index0 }} = __is_union({{ addition.expression }}) + !sizeof(layoutprobe_asked_{{ loop.index0 }}) };
{% else -%}
enum { layoutprobe_is_type_{{ loop.index0 }} = __builtin_types_compatible_p({{ addition.expression }}, int) };
{% endif -%}
{% endfor -%}
