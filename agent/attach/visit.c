#include "agent/attach/visit.h"

#include "agent/attach/late_hook.h"
#include "agent/attach/loading.h"
#include "agent/attach/room.h"
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/instrument/uncounted.h"
#include "agent/jvm/archives.h"
#include "agent/jvm/hotspot.h"

static enum {
    NO_VISIT,
    VISITING,
    CUT_SHORT,
} state;

bool visit_check_archives(struct problem *problem) {
    const char *flag = archives_writing_flag();
    return !flag ||
           problem_set(
               problem,
               "it writes a class data archive or an AOT cache (%s), and HotSpot can crash while it does so if an "
               "agent has changed the JDK's classes. Profile a run that only uses the archive",
               flag);
}

bool visit_check(JNIEnv *jni, const struct options *options, struct problem *problem) {
    return visit_check_archives(problem) &&
           (klass_open(jni) || problem_set(problem, "its classes are not laid out as jtally expects")) &&
           room_for_visit(jni, options, problem);
}

// JDK 8 offers no archived class to a hook.
static void list_archived_classes(void) {
    const bool *sharing = jvm.release == 8 ? hotspot_flag("UseSharedSpaces", false) : NULL;
    if (sharing && *sharing)
        uncounted_add("<JDK classes loaded after attaching>", "JDK 8 hides those in its class data sharing archive");
}

bool visit_begin(JNIEnv *jni, const struct options *options, bool program_runs, struct problem *problem) {
    if (!late_hook_open(jni))
        return problem_set(problem, "this JVM cannot retransform classes");
    state = VISITING;
    late_hook_set_probing(true);
    list_archived_classes();
    if (program_runs)
        loading_await(jni);
    struct problem shortage;
    enum retransform_outcome outcome = retransform_add_probes(jni, options, &shortage);
    if (outcome != RETRANSFORM_CUT_SHORT)
        return true;
    state = CUT_SHORT;
    return problem_set(problem, "%s. jtally stopped at once, and the classes that it had changed keep idle probes",
                       shortage.text);
}

enum retransform_outcome visit_end(JNIEnv *jni, const struct options *options) {
    if (state == NO_VISIT)
        return RETRANSFORM_ALL;
    late_hook_set_probing(false);
    // To take probes out needs as much memory as to put them in.
    bool affordable = state == VISITING;
    state = NO_VISIT;
    if (!affordable)
        return RETRANSFORM_CUT_SHORT;
    bool all_loaded = loading_await(jni);
    struct problem shortage;
    enum retransform_outcome outcome = retransform_remove_probes(jni, options, &shortage);
    if (outcome == RETRANSFORM_CUT_SHORT)
        log_line("some classes keep their probes, because %s", shortage.text);
    return outcome == RETRANSFORM_ALL && !all_loaded ? RETRANSFORM_MOST : outcome;
}
