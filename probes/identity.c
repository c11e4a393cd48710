/* Preprocessed only. The macros that it leaves tell which target the compiler builds for. */
{% for condition in conditions -%}
#if {{ condition }}
#define LAYOUTPROBE_IS_{{ loop.index0 }}
#endif
{% endfor %}
#ifdef __clang__
#if {{ wanted }}
#define LAYOUTPROBE_IS_WANTED
#endif
#endif

/* A source can tell these kinds of instrumentation, and no -D stands in for them. */
#ifdef __has_feature
#if __has_feature(coverage_sanitizer) || __has_feature(xray_instrument)
#define LAYOUTPROBE_SEES_INSTRUMENTATION
#endif
#endif

/* Only its headers tell glibc from musl. */
#if defined(__linux__) && defined(__has_include) && !defined(LAYOUTPROBE_BROKEN_LIBC)
#if __has_include(<features.h>)
#include <features.h>
#define LAYOUTPROBE_HAS_LIBC
#endif
#endif
