#if __SIZEOF_LONG_LONG__ != 4
typedef unsigned layoutprobe_word __attribute__((__mode__(__DI__)));
#define layoutprobe_wide(high, low) (layoutprobe_word)high << 32 | low,
#define layoutprobe_comma ,
#else
/* With AVR's 8-bit ints, no integer has 8 bytes. Each word is two halves, the low one first. */
typedef unsigned long long layoutprobe_word;
#define layoutprobe_wide(high, low) low, high,
#define layoutprobe_comma , 0,
#endif
/* A header, each type's size and alignment, a window for each bit-field, then offsets and members' sizes. */
{% for chunk in chunks -%}
layoutprobe_word layoutprobe_table_{{ loop.index0 }}[] = {
{% for row in chunk -%}
{{ row.owner }}
{%- if let Some((high, low)) = row.halves() %} layoutprobe_wide({{ high }}, {{ low }})
{%- else -%}
{%- match row.word -%}
{%- when Word::Number(number) %} {{ number }}
{%- when Word::PointerSize %} sizeof(void *)
{%- when Word::IsCharSigned %} (char)-1 < 0
{%- when Word::Size(of) %} sizeof({{ of }})
{%- when Word::Alignof(of) %} layoutprobe_alignof({{ of }})
{%- when Word::Placement(of, ceiling) %} (__alignof__({{ of }}) > {{ ceiling }} ? __alignof__({{ of }}) : layoutprobe_alignof({{ of }}))
{%- when Word::Offset(n, member) %} __builtin_offsetof(layoutprobe_type_{{ n }}, {{ member }})
{%- when Word::Base(n, casts, is_virtual) %} layoutprobe_{% if is_virtual %}virtual_{% endif %}base(layoutprobe_type_{{ casts[casts.len() - 1] }}, layoutprobe_type_{{ n }},
    {%- for cast in casts.iter().rev() %} (layoutprobe_type_{{ cast }} *){% endfor %})
{%- endmatch %}{% if row.adds_one %} + 1{% endif %} layoutprobe_comma
{%- endif %}
{% endfor -%}
/*@*/ };
{% endfor -%}
