#include "runtime/waiting/seen_waits.h"

struct seen_waits *seen_waits_of(uint16_t number) {
    static struct seen_waits threads[UINT16_MAX + 1]; // only the pages that are used take memory
    return &threads[number];
}
