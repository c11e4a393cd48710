{% if is_cxx -%}
extern "C" {
{% endif -%}
void layoutprobe_begin(const char *);
void layoutprobe_number(unsigned long long);
void layoutprobe_bytes(const void *, __SIZE_TYPE__);
void layoutprobe_end(void);
void layoutprobe_flush(void);
void layoutprobe_finish(void);
void layoutprobe_main(void);
void layoutprobe_nothing(void);
{% if is_cxx -%}
}
{% endif -%}
