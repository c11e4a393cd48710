{%- if namespaces.is_empty() -%}
typedef {{ of }} layoutprobe_type_{{ number }};
{%- else -%}
{% for name in namespaces %}namespace {{ name.as_deref().unwrap_or("") }} { {% endfor -%}
typedef {{ of }} layoutprobe_inside_{{ number }}; {{ "} ".repeat(namespaces.len()) -}}
typedef {% for name in namespaces.iter().flatten() %}{{ name }}::{% endfor %}layoutprobe_inside_{{ number }} layoutprobe_type_{{ number }};
{%- endif -%}
