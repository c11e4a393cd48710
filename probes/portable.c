#if {% if family == Family::Clang %}!{% endif %}defined(__clang__)
#error layoutprobe: this probe lists the members that {{ family }} sees: build it with that
#endif
{{ opening }}{{ questions }}
