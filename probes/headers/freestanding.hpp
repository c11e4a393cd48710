/* Stands for <{{ name }}> on a target with no C++ library. The types are the compiler's own. */
#include <{{ c_header }}>
namespace std {
{% for name in exports -%}
using ::{{ name }};
{% endfor -%}
{% if name == "cstddef" -%}
#if __cplusplus >= 201103L
typedef decltype(nullptr) nullptr_t;
#endif
#if __cplusplus >= 201703L
enum class byte : unsigned char {};
#endif
{% endif -%}
}
