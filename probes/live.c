
/* Makes one object of each type and prints it. Nothing here returns: each step calls the next. */
{% include "runtime.h" %}
{% if is_cxx -%}
struct layoutprobe_place {};
inline void *operator new(__SIZE_TYPE__, layoutprobe_place, void *layoutprobe_at) { return layoutprobe_at; }
{% endif %}
/* Prints where a vptr points, and what the slots there hold. */
static void layoutprobe_vptr(int layoutprobe_n, unsigned char *layoutprobe_at, unsigned long layoutprobe_offset, int layoutprobe_slots) {
    __UINTPTR_TYPE__ *layoutprobe_table;
    __builtin_memcpy(&layoutprobe_table, layoutprobe_at + layoutprobe_offset, sizeof layoutprobe_table);
    layoutprobe_begin("vptr");
    layoutprobe_number(layoutprobe_n);
    layoutprobe_number(layoutprobe_offset);
    layoutprobe_number((__UINTPTR_TYPE__)layoutprobe_table);
    for (; layoutprobe_table && layoutprobe_slots > 0; layoutprobe_slots--) layoutprobe_number(*layoutprobe_table++);
    layoutprobe_end();
}

/* `misfit` counts from 1 to a member that did not take its value, or says that the helper moved a base. */
static void layoutprobe_object(int layoutprobe_n, unsigned char *layoutprobe_at, unsigned long layoutprobe_size, int layoutprobe_misfit) {
    layoutprobe_begin("object");
    layoutprobe_number(layoutprobe_n);
    layoutprobe_number(layoutprobe_misfit);
    layoutprobe_bytes(layoutprobe_at, layoutprobe_size);
    layoutprobe_end();
    layoutprobe_flush();
}

/* Whether the table of the first vptr puts a virtual base at this offset. Those offsets lie before the two words that
   precede the slots, among at most one other word for each slot. */
static int layoutprobe_has_base(unsigned char *layoutprobe_at, __PTRDIFF_TYPE__ layoutprobe_offset, int layoutprobe_words) {
    __PTRDIFF_TYPE__ *layoutprobe_table;
    __builtin_memcpy(&layoutprobe_table, layoutprobe_at, sizeof layoutprobe_table);
    for (; layoutprobe_words > 0; layoutprobe_words--)
        if (layoutprobe_table[-2 - layoutprobe_words] == layoutprobe_offset) return 1;
    return 0;
}

static void layoutprobe_step_{{ objects.len() }}(void) { layoutprobe_finish(); }
{% for object in objects.iter().rev() -%}
{% let n = object.number %}
{{ Owner(Some(*object.number)) }} {{ Typedef::new(*object.number, object.spelling) }}
{% if object.making == Making::Helper -%}
struct layoutprobe_helper_{{ n }} : layoutprobe_type_{{ n }} {
    __attribute__((noinline)) ~layoutprobe_helper_{{ n }}();
    static void operator delete(void *) {}
};
static unsigned char layoutprobe_room_{{ n }}[sizeof(layoutprobe_helper_{{ n }})] __attribute__((aligned(__alignof__(layoutprobe_helper_{{ n }}))));
{% else -%}
static unsigned char layoutprobe_room_{{ n }}[{{ object.room }}] __attribute__((aligned({{ object.align }})));
{% endif -%}
static void layoutprobe_show_{{ n }}(void) {
    layoutprobe_type_{{ n }} *layoutprobe_it = (layoutprobe_type_{{ n }} *)layoutprobe_room_{{ n }};
    int layoutprobe_misfit = 0;
{%- for setting in object.settings %}
    layoutprobe_it->{{ setting.path }} = {{ setting.value }};
    if (!({{ setting.check }})) layoutprobe_misfit = {{ loop.index }};
{%- endfor %}
{%- for (offset, slots) in object.vptrs %}
    layoutprobe_vptr({{ n }}, layoutprobe_room_{{ n }}, {{ offset }}, {{ slots }});
{%- endfor %}
    layoutprobe_object({{ n }}, layoutprobe_room_{{ n }}, sizeof *layoutprobe_it, layoutprobe_misfit);
    layoutprobe_step_{{ n + 1 }}();
}
{% match object.making -%}
{% when Making::Zeroed -%}
static void layoutprobe_step_{{ n }}(void) { layoutprobe_show_{{ n }}(); }
{% when Making::Constructed -%}
static void layoutprobe_step_{{ n }}(void) {
    ::new (layoutprobe_place(), layoutprobe_room_{{ n }}) layoutprobe_type_{{ n }};
    layoutprobe_show_{{ n }}();
}
{% when Making::Helper -%}
/* A destructor sets every vptr before its body. This body never ends, so none of the user's destructors runs. */
layoutprobe_helper_{{ n }}::~layoutprobe_helper_{{ n }}() {
{%- for offset in object.virtual_bases %}
    if (!layoutprobe_has_base(layoutprobe_room_{{ n }}, {{ offset }}, {{ object.words_before_slots() }})) {
        layoutprobe_object({{ n }}, layoutprobe_room_{{ n }}, sizeof(layoutprobe_type_{{ n }}), {{ self::MOVED }});
        layoutprobe_step_{{ n + 1 }}();
    }
{%- endfor %}
    layoutprobe_show_{{ n }}();
    __builtin_trap();
}
static void layoutprobe_step_{{ n }}(void) {
    ((layoutprobe_helper_{{ n }} *)layoutprobe_room_{{ n }})->layoutprobe_helper_{{ n }}::~layoutprobe_helper_{{ n }}();
}
{% endmatch -%}
{% endfor %}
/*@*/
void layoutprobe_main(void) {
{%- if constructs %}
#ifdef _GLIBCXX_IOSTREAM
    /* A constructor may print, and no start-up code has set up the streams. */
    std::ios_base::Init layoutprobe_streams;
#endif
{%- endif %}
    layoutprobe_step_0();
}
