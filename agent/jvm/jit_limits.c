#include "agent/jvm/jit_limits.h"

#include "agent/jvm/flags.h"
#include "agent/jvm/hotspot.h"

static _Atomic bool has_probes;

static bool probes_remain(void) {
    return has_probes;
}

static struct {
    struct flag_change flag;
    const char *c1_flag; // where a JVM lacks this one, C1 obeys `flag` too, and would inline probes sized to avoid that
    int32_t percent;
} limits[] = {
    {{.name = "MaxInlineSize", .is_still_needed = probes_remain}, "C1MaxInlineSize", 150},
    {{.name = "FreqInlineSize", .is_still_needed = probes_remain}, NULL, 140},
    {{.name = "InlineSmallCode", .is_still_needed = probes_remain}, NULL, 150},
};

void jit_limits_raise(void) {
    has_probes = true;
    for (size_t i = 0; i < sizeof limits / sizeof limits[0]; i++)
        if (!limits[i].c1_flag || hotspot_flag(limits[i].c1_flag, false))
            flags_scale(&limits[i].flag, hotspot_flag(limits[i].flag.name, true), limits[i].percent);
}

void jit_limits_compile_huge_methods(void) {
    static struct flag_change flag = {.name = "DontCompileHugeMethods", .is_still_needed = probes_remain};
    has_probes = true;
    flags_set(&flag, hotspot_flag(flag.name, true), false);
}

void jit_limits_note_probes_gone(void) {
    has_probes = false;
}
