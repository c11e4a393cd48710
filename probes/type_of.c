{%- match self -%}
{%- when Self::Subject(n) -%} layoutprobe_type_{{ n }}
{%- when Self::Inside(n, member, dimensions) -%} __typeof__(
    {%- if let Some(member) = member -%} ((layoutprobe_type_{{ n }} *)0)->{{ member }}
    {%- else -%} (*(layoutprobe_type_{{ n }} *)0)
    {%- endif -%} {{ "[0]".repeat(**dimensions) }})
{%- when Self::Reference(n, member) -%} layoutprobe_holder<__decltype(((layoutprobe_type_{{ n }} *)0)->{{ member }})>
{%- when Self::Declared(n, member) -%} __decltype(((layoutprobe_type_{{ n }} *)0)->{{ member }})
{%- when Self::Named(text) -%} {{ text }}
{%- endmatch -%}
