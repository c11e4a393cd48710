// A packet as it is first written: members in the order that they came to mind.
#include <stdint.h>

struct packet {
    uint8_t kind;
    uint64_t sent_at;
    unsigned urgent : 1;
    unsigned hops : 6;
    uint32_t length;
    union {
        uint32_t v4;
        uint8_t v6[16];
    };
    char route[30];
    const void *payload;
    uint16_t port;
};

// The same packet's header on the wire.
struct __attribute__((packed)) wire_header {
    uint8_t kind;
    uint32_t length;
    uint16_t port;
};
