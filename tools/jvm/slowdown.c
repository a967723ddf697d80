#include "tools/jvm/slowdown.h"

#include "tools/base/cli.h"
#include "tools/jvm/hotspot_state.h"

enum {
    FIRST_WITH_SAMPLER = 11,
    // Before JDK-8324241, the first redefinition in a JVM discards all its compiled code.
    FIRST_TO_KEEP_CODE = 23,
};

void slowdown_warn(const struct target *target, const struct options *options) {
    if (!options_have_probes(options))
        return;
    long release = hotspot_state_release(target);
    if (options->count == COUNT_OBJECTS)
        cli_warn("count=objects rewrites every class: a busy program will run several times slower for some seconds, "
                 "now and at the stop. count=lines is gentler");
    else if (release < FIRST_TO_KEEP_CODE)
        cli_warn("%s all compiled code when a class is first rewritten: a busy program will be slower for a few "
                 "seconds, once. %s is gentler",
                 release ? "this JDK discards" : "JDK 21 and older discard",
                 release && release < FIRST_WITH_SAMPLER ? "-allocations, for CPU time alone," : "count=samples");
}
