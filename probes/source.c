/* The user's source, as both discovery and the probe see it. */
#if !({{ condition }})
#error layoutprobe: this is meant for {{ triple }}, and the compiler builds for another target
#endif
{% if !is_module -%}
/* After a declaration, gcc takes no precompiled header, which may be stale. */
typedef int layoutprobe_start;
{% endif -%}
{% for line in preamble -%}
{{ line }}
{% endfor -%}
