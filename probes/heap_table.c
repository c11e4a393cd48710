/* A whole probe that asks only the heap. */
{% include "table.c" %}
unsigned long layoutprobe_which;
void *layoutprobe_at;
int layoutprobe_is_set;
void layoutprobe_read(void) {}
