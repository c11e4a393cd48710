
/* Asks the runtime about each class. No message is sent to a class of the user's. */
{% include "runtime.h" %}
/* Takes the place of each of the user's constructors in the start-up list, which has to register the classes. */
void layoutprobe_nothing(void) {}

#define layoutprobe_quote(name) #name
#define layoutprobe_name(name) layoutprobe_quote(name)

static void layoutprobe_ivar(int layoutprobe_n, const char *layoutprobe_class, const char *layoutprobe_text,
                             size_t layoutprobe_size, size_t layoutprobe_align, long layoutprobe_bit, long layoutprobe_width) {
    Ivar layoutprobe_it = class_getInstanceVariable((Class)objc_getClass(layoutprobe_class), layoutprobe_text);
    if (!layoutprobe_it) return;
    layoutprobe_begin("ivar");
    layoutprobe_number(layoutprobe_n);
    layoutprobe_number(ivar_getOffset(layoutprobe_it));
    layoutprobe_number(layoutprobe_size);
    layoutprobe_number(layoutprobe_align);
    layoutprobe_number(layoutprobe_bit);
    layoutprobe_number(layoutprobe_width);
    layoutprobe_end();
}

#define layoutprobe_field(n, T, name) layoutprobe_ivar(n, layoutprobe_name(T), layoutprobe_name(name), \
    sizeof(((T *)0)->name), __alignof__(__typeof__(((T *)0)->name)), 0, 0);

/* Sets one bit at a time, in allocation order, and reads the field. */
#define layoutprobe_bit_field(n, T, name) { \
    size_t layoutprobe_size = class_getInstanceSize((Class)objc_getClass(layoutprobe_name(T))); \
    unsigned char *layoutprobe_room = (unsigned char *)__builtin_calloc(1, layoutprobe_size + 16); \
    long layoutprobe_at, layoutprobe_first = 0, layoutprobe_width = 0; \
    for (layoutprobe_at = 0; layoutprobe_room && layoutprobe_at < 8 * (long)layoutprobe_size; layoutprobe_at++) { \
        int layoutprobe_shift = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 7 - layoutprobe_at % 8 : layoutprobe_at % 8; \
        layoutprobe_room[layoutprobe_at / 8] = 1 << layoutprobe_shift; \
        if (((layoutprobe_bridge T *)(void *)layoutprobe_room)->name && !layoutprobe_width++) layoutprobe_first = layoutprobe_at; \
        layoutprobe_room[layoutprobe_at / 8] = 0; \
    } \
    layoutprobe_ivar(n, layoutprobe_name(T), layoutprobe_name(name), 0, 0, layoutprobe_first, layoutprobe_width); }
#ifdef __clang__
#define layoutprobe_bridge __bridge
#else
#define layoutprobe_bridge
#endif
{% if !is_apple %}
/* GNUstep asks a zone for an object's block, and its default zone passes the request to malloc. */
static size_t layoutprobe_request;
static char *layoutprobe_block;
static void *layoutprobe_allocate(NSZone *layoutprobe_zone, size_t layoutprobe_size) {
    layoutprobe_request = layoutprobe_size;
    return layoutprobe_block = (char *)NSZoneMalloc(NSDefaultMallocZone(), layoutprobe_size);
}
{% endif %}
/* The object is an NSObject with extra bytes, because allocating the class itself would construct its C++ ivars. */
static void layoutprobe_class(int layoutprobe_n, const char *layoutprobe_text) {
    Class layoutprobe_it = (Class)objc_getClass(layoutprobe_text), layoutprobe_root = (Class)objc_getClass("NSObject");
    size_t layoutprobe_size, layoutprobe_extra;
    if (!layoutprobe_it) return;
    layoutprobe_size = class_getInstanceSize(layoutprobe_it);
    layoutprobe_extra = layoutprobe_size - class_getInstanceSize(layoutprobe_root);
    layoutprobe_begin("class");
    layoutprobe_number(layoutprobe_n);
    layoutprobe_number(layoutprobe_size);
    if (layoutprobe_extra < 1 << 24) {
{%- if is_apple %}
        layoutprobe_number(malloc_size((__bridge const void *)class_createInstance(layoutprobe_root, layoutprobe_extra)));
{%- else %}
        NSZone layoutprobe_zone = *NSDefaultMallocZone();
        char *layoutprobe_object;
        layoutprobe_zone.malloc = layoutprobe_allocate;
        layoutprobe_object = (char *)NSAllocateObject(layoutprobe_root, layoutprobe_extra, &layoutprobe_zone);
        layoutprobe_number(layoutprobe_request);
        layoutprobe_number(layoutprobe_object - layoutprobe_block);
{%- endif %}
    }
    layoutprobe_end();
}

/* A function inside a category may read private ivars. */
{% for class in classes -%}
@interface {{ class.name }} (layoutprobe) @end
@implementation {{ class.name }} (layoutprobe)
static void layoutprobe_ask_{{ loop.index0 }}(void) {
    layoutprobe_class({{ loop.index0 }}, "{{ class.name }}");
{%- for (number, ivar) in class.ivars %}
    layoutprobe_{% if ivar.bit_size.is_some() %}bit_{% endif %}field({{ number }}, {{ class.name }}, {{ ivar.label() }})
{%- endfor %}
}
@end
{% endfor -%}
{% if !is_apple -%}
/* The linker sends the registration of the source's classes here. They are registered with no
   methods, and so are its categories, which could replace those of the library's classes.
   These are the first fields of the GNU runtime's module, symtab, class and category. */
struct layoutprobe_symtab { long layoutprobe_count; void *layoutprobe_selectors; unsigned short layoutprobe_classes, layoutprobe_categories; void **layoutprobe_definitions[1]; };
struct layoutprobe_unit { long layoutprobe_version, layoutprobe_size; const char *layoutprobe_file; struct layoutprobe_symtab *layoutprobe_table; };
enum { layoutprobe_isa = 0, layoutprobe_methods = 7, layoutprobe_instance_methods = 2, layoutprobe_class_methods };
void layoutprobe_really_register(struct layoutprobe_unit *) __asm__("__real___objc_exec_class");
void layoutprobe_register_bare(struct layoutprobe_unit *) __asm__("__wrap___objc_exec_class");
void layoutprobe_register_bare(struct layoutprobe_unit *layoutprobe_it) {
    struct layoutprobe_symtab *layoutprobe_table = layoutprobe_it->layoutprobe_table;
    void ***volatile layoutprobe_next = layoutprobe_table->layoutprobe_definitions;
    int layoutprobe_i;
    for (layoutprobe_i = 0; layoutprobe_i < layoutprobe_table->layoutprobe_classes; layoutprobe_i++, layoutprobe_next++)
        (*layoutprobe_next)[layoutprobe_methods] = ((void **)(*layoutprobe_next)[layoutprobe_isa])[layoutprobe_methods] = 0;
    for (layoutprobe_i = 0; layoutprobe_i < layoutprobe_table->layoutprobe_categories; layoutprobe_i++, layoutprobe_next++)
        (*layoutprobe_next)[layoutprobe_instance_methods] = (*layoutprobe_next)[layoutprobe_class_methods] = 0;
    layoutprobe_really_register(layoutprobe_it);
}
{% endif -%}
#if defined(__cplusplus) && !defined(__clang__)
/* g++ registers the classes in the function that also runs the user's initialisers, so that is done here instead. */
extern char layoutprobe_module __asm__("_ZL12_OBJC_Module");

#endif
void layoutprobe_main(void) {
#if defined(__cplusplus) && !defined(__clang__)
    layoutprobe_register_bare((struct layoutprobe_unit *)&layoutprobe_module);
#endif
{%- for class in classes %}
    layoutprobe_ask_{{ loop.index0 }}();
{%- endfor %}
}
