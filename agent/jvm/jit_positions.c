#include "agent/jvm/jit_positions.h"

#include "agent/jvm/flags.h"
#include "agent/jvm/hotspot.h"

#include <link.h>
#include <string.h>

#define FLAG "DebugNonSafepoints"

static int is_async_profiler(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size;
    (void)unused;
    return strstr(library->dlpi_name, "libasyncProfiler") != NULL;
}

// It sets the flag once, as it loads, and nothing shows that it has if the flag was already on.
static bool async_profiler_is_loaded(void) {
    return dl_iterate_phdr(is_async_profiler, NULL) != 0;
}

void jit_positions_record_all(void) {
    static struct flag_change flag = {.name = FLAG, .is_still_needed = async_profiler_is_loaded};
    flags_set(&flag, hotspot_flag(FLAG, true), true);
}

bool jit_positions_were_always_recorded(void) {
    return hotspot_is_on(FLAG) && !hotspot_flag(FLAG, true);
}
