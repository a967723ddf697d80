#include "agent/jvm/jit_limits.h"

#include "agent/jvm/hotspot.h"

#include <stdatomic.h>
#include <stddef.h>

// Each flag is an int or an intx, whose low half comes first on every platform that the agent supports.
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "flags are written through their low half");

static struct {
    const char *flag;
    const char *c1_flag; // where a JVM lacks this one, C1 obeys `flag` too, and would inline probes sized to avoid that
    int32_t percent;
    int32_t *value, original;
} limits[] = {
    {"MaxInlineSize", "C1MaxInlineSize", 150, NULL, 0},
    {"FreqInlineSize", NULL, 140, NULL, 0},
    {"InlineSmallCode", NULL, 150, NULL, 0},
};

static _Atomic(bool *) huge_methods_flag;

void jit_limits_raise(void) {
    for (size_t i = 0; i < sizeof limits / sizeof limits[0]; i++) {
        if (limits[i].value) // still raised, for probes that an earlier run could not remove
            continue;
        if (limits[i].c1_flag && !hotspot_flag(limits[i].c1_flag, false))
            continue;
        limits[i].value = hotspot_flag(limits[i].flag, true);
        if (limits[i].value) {
            limits[i].original = *limits[i].value;
            *limits[i].value = limits[i].original * limits[i].percent / 100;
        }
    }
}

void jit_limits_compile_huge_methods(void) {
    bool *flag = huge_methods_flag ? NULL : hotspot_flag("DontCompileHugeMethods", true);
    if (flag && *flag) {
        *flag = false;
        huge_methods_flag = flag;
    }
}

void jit_limits_restore(void) {
    for (size_t i = 0; i < sizeof limits / sizeof limits[0]; i++) {
        if (limits[i].value)
            *limits[i].value = limits[i].original;
        limits[i].value = NULL;
    }
    bool *flag = atomic_exchange(&huge_methods_flag, NULL);
    if (flag)
        *flag = true;
}
