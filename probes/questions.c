/* The questions. A comment with an @ numbers the type that the errors of the next lines belong to. */
{% if !style.is_cxx -%}
#define layoutprobe_alignof _Alignof
{% else -%}
{% if style.is_modern -%}
#define layoutprobe_alignof alignof
#define layoutprobe_nothrow noexcept
{% else -%}
/* On i686 __alignof__ gives a scalar's preferred alignment, which is not the ABI's. */
template <class T, bool = __is_class(T)> struct layoutprobe_align { enum { layoutprobe_value = __alignof__(T) }; };
template <class T> struct layoutprobe_align<T, false> {
    struct layoutprobe_pair { char layoutprobe_first; T layoutprobe_second; };
    enum { layoutprobe_value = __builtin_offsetof(layoutprobe_pair, layoutprobe_second) };
};
#define layoutprobe_alignof(T) layoutprobe_align< T >::layoutprobe_value
#define layoutprobe_nothrow throw()
{% endif -%}
/* The room of a reference, whose sizeof is its referent's. */
template <class T> struct layoutprobe_holder { T layoutprobe_held; };
/* A cast of a known object to a virtual base folds to a constant, so this object is never defined. */
template <class T> struct layoutprobe_known { static T layoutprobe_object; };
/* What does not fold has no answer, and comes to 0 once 1 is added. */
#define layoutprobe_distance(Base, Derived, casts, object) \
    (__is_base_of(Base, Derived) && __builtin_constant_p((char *)casts object - (char *)object) \
        ? (layoutprobe_word)((char *)casts object - (char *)object) : (layoutprobe_word)-1)
#define layoutprobe_base(Base, Derived, casts) layoutprobe_distance(Base, Derived, casts, (Derived *)4096)
#define layoutprobe_virtual_base(Base, Derived, casts) layoutprobe_distance(Base, Derived, casts, \
    {% if style.abilities.has_builtin_addressof %}__builtin_addressof{% else %}&{% endif %}(layoutprobe_known<Derived>::layoutprobe_object))
{% endif %}
{% for (owner, typedef) in questions.typedefs -%}
{{ owner }} {{ typedef }}
{% endfor -%}
/*@*/
{% if style.is_cxx -%}
extern "C" {
{% endif -%}
{% include "table.c" %}
{% if style.runs %}
/* Whether a bit-field reads as non-zero. The runtime calls this with one bit set at a time. It has
   no parameters, so the calling convention that the user's flags pick does not matter.
   Compilers take more than linear time over one huge function, so the fields come in groups. */
unsigned long layoutprobe_which = 0;
void *layoutprobe_at = 0;
int layoutprobe_is_set = 0;
#define layoutprobe_reader(name) __attribute__((noinline, no_instrument_function, no_stack_protector, \
    no_sanitize_coverage, no_profile_instrument_function,  no_sanitize("address", \
    "kernel-address", "hwaddress", "thread", "memory", "undefined", "shadow-call-stack", "safe-stack", \
    "coverage"))) void name(void)
{% for group in questions.bit_fields.chunks(self::READERS_IN_GROUP) -%}
layoutprobe_reader(layoutprobe_read_{{ loop.index0 }}) {
    switch (layoutprobe_which) {
{%- for field in group %}
{{ field.owner }} case {{ field.number }}: {
{%- if style.is_cxx %} __decltype(((layoutprobe_type_{{ field.subject }} *)0)->{{ field.name }}) layoutprobe_value = ((layoutprobe_type_{{ field.subject }} *)layoutprobe_at)->{{ field.name }}; layoutprobe_is_set = (bool)layoutprobe_value;
{%- else %} layoutprobe_is_set = ((layoutprobe_type_{{ field.subject }} *)layoutprobe_at)->{{ field.name }} != 0;
{%- endif %} } return;
{%- endfor %}
/*@*/ }
}
{% endfor -%}
layoutprobe_reader(layoutprobe_read) {
    switch (layoutprobe_which / {{ self::READERS_IN_GROUP }}) {
{%- for group in questions.bit_fields.chunks(self::READERS_IN_GROUP) %}
    case {{ loop.index0 }}: layoutprobe_read_{{ loop.index0 }}(); return;
{%- endfor %}
    }
}
{% endif -%}
{% if style.is_cxx -%}
}
{% endif -%}
{% if !style.runs %}
/* Objects in which one bit-field is all ones. A tag before each finds it in the object file.
   In C++, default member initialisers set other bits too, which a second image shows. */
#define layoutprobe_image(T, n, ...) \
    struct layoutprobe_image_##n { unsigned char layoutprobe_tag[20]; T layoutprobe_object; }; \
    extern const struct layoutprobe_image_##n layoutprobe_image_of_##n; \
    const struct layoutprobe_image_##n layoutprobe_image_of_##n = { { {{ image_tag|join(", ") }}, layoutprobe_bytes(n), layoutprobe_bytes(sizeof(T)), \
        layoutprobe_bytes(__builtin_offsetof(struct layoutprobe_image_##n, layoutprobe_object)) }, { __VA_ARGS__ } };
#define layoutprobe_byte(n, shift) (unsigned char)((layoutprobe_word)(n) >> shift)
#define layoutprobe_bytes(n) layoutprobe_byte(n, 0), layoutprobe_byte(n, 8), layoutprobe_byte(n, 16), layoutprobe_byte(n, 24)
{% for field in questions.bit_fields if field.method == Method::Image -%}
{% if style.is_cxx -%}
{% for value in [-1, 0] -%}
{{ field.owner }} layoutprobe_image(layoutprobe_type_{{ field.subject }}, {{ 2 * field.number + loop.index0 }}, .{{ field.name }} = (__decltype(((layoutprobe_type_{{ field.subject }} *)0)->{{ field.name }})){{ value }})
{% endfor -%}
{% else -%}
{{ field.owner }} layoutprobe_image(layoutprobe_type_{{ field.subject }}, {{ 2 * field.number }}, .{{ field.name }} = -1)
{% endif -%}
{% endfor -%}
{% endif -%}
{% if style.folds %}
/*@*/
/* These never run: clang's optimiser evaluates them and stores what they write in the table. */
#define layoutprobe_folded(n) __attribute__((constructor(101))) static void layoutprobe_fold_##n()
#define layoutprobe_storage(T) __attribute__((aligned(__alignof__(T)))) unsigned char layoutprobe_bytes[sizeof(T)]

/* Sets one bit at a time and reads the field. */
#define layoutprobe_fold_bits(n, T, field, first, count, word0, word1, word2) layoutprobe_folded(n) { \
    unsigned long long layoutprobe_mask[3] = {0, 0, 0}; \
    _Pragma("clang loop unroll(full)") for (int layoutprobe_i = 0; layoutprobe_i < 8 * count; layoutprobe_i++) { \
        layoutprobe_storage(T); \
        __builtin_memset(layoutprobe_bytes, 0, sizeof(T)); \
        if (first + layoutprobe_i / 8 < sizeof(T)) layoutprobe_bytes[first + layoutprobe_i / 8] = 1 << layoutprobe_i % 8; \
        if ((bool)((T *)layoutprobe_bytes)->field) layoutprobe_mask[layoutprobe_i / 64] |= 1ULL << layoutprobe_i % 64; \
    } \
    word0 = layoutprobe_mask[0], word1 = layoutprobe_mask[1], word2 = layoutprobe_mask[2]; }

/* With every candidate word pointing at a table of zeros, a cast to a virtual base lands on the vbptr.
   Only the phase that matches the vbptr's alignment folds. */
static const int layoutprobe_zeros[1024] = {0};
#define layoutprobe_fold_vbptr(n, T, Base, first, phase, word) layoutprobe_folded(n) { \
    if (phase != 0 && __alignof__(T) >= sizeof(void *)) return; \
    layoutprobe_storage(T); \
    const int *layoutprobe_to = layoutprobe_zeros; \
    __builtin_memset(layoutprobe_bytes + first, 0xff, sizeof(T) - first < 320 ? sizeof(T) - first : 320); \
    _Pragma("clang loop unroll(full)") for (int layoutprobe_i = 0; layoutprobe_i < 288; layoutprobe_i += sizeof(void *)) \
        if (first + phase + layoutprobe_i + sizeof(void *) <= sizeof(T)) \
            __builtin_memcpy(layoutprobe_bytes + first + phase + layoutprobe_i, &layoutprobe_to, sizeof(void *)); \
    word = (unsigned char *)(Base *)(T *)layoutprobe_bytes - layoutprobe_bytes + 1; }
{% for field in questions.bit_fields -%}
{% if let Method::Fold(count) = field.method -%}
{{ field.owner }} layoutprobe_fold_bits(bits_{{ field.number }}, layoutprobe_type_{{ field.subject }}, {{ field.name }}, {{ field.first }}, {{ count }}
    {%- for word in 1..4 %}, {{ positions.in_code(positions.window(*field.number) + word) }}{% endfor %})
{% endif -%}
{% endfor -%}
{% for vbptr in questions.vbptrs -%}
{{ vbptr.owner }} layoutprobe_fold_vbptr(vbptr_{{ vbptr.value }}, layoutprobe_type_{{ vbptr.subject }}, layoutprobe_type_{{ vbptr.base }}, {{ vbptr.first }}, {{ vbptr.phase }}, {{ positions.in_code(positions.value(*vbptr.value)) }})
{% endfor -%}
{% endif -%}
{% if !questions.helpers.is_empty() %}
/*@*/
/* An empty derived class makes the compiler emit vtables, whichever functions the source defines. */
{% if style.is_msvc -%}
template <class Tag, class T> struct __declspec(dllexport) layoutprobe_helper : T {
    layoutprobe_helper() = delete;
    layoutprobe_helper(const layoutprobe_helper &) = delete;
    layoutprobe_helper &operator=(const layoutprobe_helper &) = delete;
    ~layoutprobe_helper() noexcept;
    static void operator delete(void *);
};
/* What is in an anonymous namespace cannot be exported. A destructor with a body needs the tables too. */
void layoutprobe_opaque();
#define layoutprobe_internal_vtables(n) struct layoutprobe_helper_##n : layoutprobe_type_##n { \
        __attribute__((used)) ~layoutprobe_helper_##n() noexcept { layoutprobe_opaque(); } \
    };
#define layoutprobe_vtables(n) struct layoutprobe_helper_##n; \
    template struct layoutprobe_helper<layoutprobe_helper_##n, layoutprobe_type_##n>;
{% else -%}
#define layoutprobe_vtables(n) struct layoutprobe_helper_##n : layoutprobe_type_##n { \
        virtual void layoutprobe_key(); \
        ~layoutprobe_helper_##n() layoutprobe_nothrow; \
    }; \
    void layoutprobe_helper_##n::layoutprobe_key() {}
{% endif -%}
{% for helper in questions.helpers -%}
{{ helper.owner }} layoutprobe_{% if helper.is_internal %}internal_{% endif %}vtables({{ helper.subject }})
{% endfor -%}
{% endif -%}
