/* With 8-bit ints, a long long has 4 bytes. */
typedef unsigned layoutprobe_word __attribute__((__mode__(__DI__)));
/* A header, each type's size and alignment, a window for each bit-field, then offsets and members' sizes. */
{% for chunk in chunks -%}
layoutprobe_word layoutprobe_table_{{ loop.index0 }}[] = {
{% for row in chunk -%}
{{ row.owner }}
{%- match row.word -%}
{%- when Word::Number(number) -%}
    {%- if *number >> 32 == 0 %} {{ number }}{% else %} ((layoutprobe_word){{ *number >> 32 }} << 32 | {{ *number as u32 }}){% endif %}
{%- when Word::PointerSize %} sizeof(void *)
{%- when Word::IsCharSigned %} (char)-1 < 0
{%- when Word::Size(of) %} sizeof({{ of }})
{%- when Word::Alignof(of) %} layoutprobe_alignof({{ of }})
{%- when Word::Placement(of, ceiling) %} (__alignof__({{ of }}) > {{ ceiling }} ? __alignof__({{ of }}) : layoutprobe_alignof({{ of }}))
{%- when Word::Offset(n, member) %} __builtin_offsetof(layoutprobe_type_{{ n }}, {{ member }})
{%- when Word::Base(n, casts, is_virtual) %} layoutprobe_{% if is_virtual %}virtual_{% endif %}base(layoutprobe_type_{{ casts[casts.len() - 1] }}, layoutprobe_type_{{ n }},
    {%- for cast in casts.iter().rev() %} (layoutprobe_type_{{ cast }} *){% endfor %})
{%- endmatch %}{% if row.adds_one %} + 1{% endif %},
{% endfor -%}
/*@*/ };
{% endfor -%}
