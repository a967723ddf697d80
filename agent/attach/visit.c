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

static struct problem failure;

const char *visit_check_archives(void) {
    const char *flag = archives_writing_flag();
    if (!flag)
        return NULL;
    problem_set(&failure,
                "it writes a class data archive or an AOT cache (%s), and HotSpot can crash while it does so if an "
                "agent has changed the JDK's classes. Profile a run that only uses the archive",
                flag);
    return failure.text;
}

const char *visit_check(JNIEnv *jni, const struct options *options) {
    if (visit_check_archives())
        return failure.text;
    if (!klass_open(jni))
        return "its classes are not laid out as jtally expects";
    return room_for_visit(jni, options, &failure) ? NULL : failure.text;
}

// JDK 8 offers no archived class to a hook.
static void list_archived_classes(void) {
    const bool *sharing = jvm.release == 8 ? hotspot_flag("UseSharedSpaces", false) : NULL;
    if (sharing && *sharing)
        uncounted_add("<JDK classes loaded after attaching>", "JDK 8 hides those in its class data sharing archive");
}

const char *visit_begin(JNIEnv *jni, const struct options *options, bool program_runs) {
    if (!late_hook_open(jni))
        return "this JVM cannot retransform classes";
    state = VISITING;
    late_hook_set_probing(true);
    list_archived_classes();
    if (program_runs)
        loading_await(jni);
    struct problem shortage;
    enum retransform_outcome outcome = retransform_add_probes(jni, options, &shortage);
    if (outcome != RETRANSFORM_CUT_SHORT)
        return NULL;
    state = CUT_SHORT;
    problem_set(&failure, "%s. jtally stopped at once, and the classes that it had changed keep idle probes",
                shortage.text);
    return failure.text;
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
