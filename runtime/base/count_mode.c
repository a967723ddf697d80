#include "runtime/base/count_mode.h"

#include <strings.h>

static const char *const names[] = {[COUNT_OBJECTS] = "objects", [COUNT_LINES] = "lines", [COUNT_SAMPLES] = "samples"};

const char *count_mode_name(enum count_mode mode) {
    return names[mode];
}

bool count_mode_parse(const char *name, enum count_mode *mode) {
    for (enum count_mode each = COUNT_OBJECTS; each <= COUNT_SAMPLES; each++) {
        if (strcasecmp(name, names[each]) == 0) {
            *mode = each;
            return true;
        }
    }
    return false;
}
