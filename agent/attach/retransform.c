#include "agent/attach/retransform.h"

#include "agent/attach/candidates.h"
#include "agent/attach/late_hook.h"
#include "agent/attach/old_versions.h"
#include "agent/attach/room.h"
#include "agent/attach/swaps.h"
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/base/watchdog.h"
#include "agent/instrument/uncounted.h"

#include <stdio.h>
#include <stdlib.h>

#define CHANGED_BY_ANOTHER "another agent or a debugger has changed it, and to retransform it would undo that"

enum {
    SMALLEST_BATCH_BYTES = 512 << 10,
    MOST_BATCHES = 32,
};

struct retransform_pass {
    JNIEnv *jni;
    const struct options *options;
    struct problem *problem;
    bool removing;
    enum retransform_outcome outcome;
    jclass *types; // room for every candidate
};

static void leave_out(struct retransform_pass *pass, const char *subject, const char *reason) {
    pass->outcome = RETRANSFORM_MOST;
    uncounted_add(subject, reason);
}

// Returns whether the class stays as it is.
static bool is_left_alone(struct retransform_pass *pass, const struct candidate *candidate) {
    bool forbidden = swaps_forbid(pass->jni, candidate->type);
    if (forbidden && !pass->removing)
        leave_out(pass, candidate->name, CHANGED_BY_ANOTHER);
    // One that was loaded during the visit has probes, and then the JVM has kept its original bytes.
    if (candidate->recorder_event && (!pass->removing || candidate->facts.kept_bytes)) {
        pass->outcome = RETRANSFORM_MOST;
        uncounted_add_harmless("<the JDK's own JFR event classes>", "JFR would fail to instrument them again");
    }
    return forbidden || candidate->recorder_event;
}

static void refuse(struct retransform_pass *pass, const struct candidate *candidate, jvmtiError error) {
    char reason[64];
    (void)snprintf(reason, sizeof reason, "the JVM would not retransform it (JVMTI error %d)", (int)error);
    leave_out(pass, candidate->name, reason);
}

static size_t gather(struct retransform_pass *pass, const struct candidate *batch, size_t count) {
    size_t gathered = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_left_alone(pass, &batch[i]))
            pass->types[gathered++] = batch[i].type;
    return gathered;
}

// One class that fails takes its whole batch with it, so halve until it stands alone.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the count
static void retransform(struct retransform_pass *pass, const struct candidate *batch, size_t count) {
    size_t gathered = pass->outcome == RETRANSFORM_CUT_SHORT ? 0 : gather(pass, batch, count);
    if (!gathered)
        return;
    if (!room_for_batch(pass->jni, batch, count, pass->problem)) {
        pass->outcome = RETRANSFORM_CUT_SHORT;
        return;
    }
    jvmtiError error = late_hook_retransform(pass->jni, pass->types, (jint)gathered);
    watchdog_reset();
    if (error == JVMTI_ERROR_OUT_OF_MEMORY || error == JVMTI_ERROR_WRONG_PHASE) {
        problem_set(pass->problem, error == JVMTI_ERROR_WRONG_PHASE ? "it is exiting" : "it ran out of memory");
        pass->outcome = RETRANSFORM_CUT_SHORT;
    } else if (error == JVMTI_ERROR_NONE) {
        if (pass->options->verbose_redefinition)
            log_line("Redefined %s", batch->name);
    } else if (count > 1) {
        retransform(pass, batch, count / 2);
        retransform(pass, batch + count / 2, count - count / 2);
    } else if (!is_left_alone(pass, batch)) {
        refuse(pass, batch, error);
    }
}

// Small batches keep each pause short, and let newer JDKs reuse the memory of the versions that they have replaced. But
// each batch makes the JVM walk all its classes, so a large program gets larger ones.
static size_t batch_size(const struct retransform_pass *pass, const struct candidates *list, size_t done) {
    // JDK 8 pays so much for each batch that they are worth it only to keep an eye on a limited metaspace, or
    // once the versions from earlier visits make a single pause grow.
    if (jvm.release == 8 && !pass->options->verbose_redefinition && !room_is_limited(pass->jni) &&
        old_versions_kept().visits <= 1)
        return list->count - done;
    size_t wanted_bytes =
        pass->options->verbose_redefinition ? 1 : SMALLEST_BATCH_BYTES + list->loaded_bytes / MOST_BATCHES;
    size_t size = 0;
    for (size_t bytes = 0; bytes < wanted_bytes && done + size < list->count; size++)
        bytes += list->items[done + size].facts.metadata_bytes;
    return size;
}

static enum retransform_outcome run(struct retransform_pass *pass) {
    struct candidates list;
    if (candidates_list(pass->jni, pass->options, &list) &&
        (pass->types = (jclass *)calloc(list.count + 1, sizeof(jclass)))) {
        for (size_t done = 0, size = 0; done < list.count; done += size) {
            size = batch_size(pass, &list, done);
            retransform(pass, list.items + done, size);
        }
    } else {
        problem_set(pass->problem, "there is no memory to list its classes");
        pass->outcome = RETRANSFORM_CUT_SHORT;
    }
    free((void *)pass->types);
    candidates_free(pass->jni, &list);
    return pass->outcome;
}

enum retransform_outcome retransform_add_probes(JNIEnv *jni, const struct options *options, struct problem *problem) {
    return run(&(struct retransform_pass){.jni = jni, .options = options, .problem = problem});
}

enum retransform_outcome retransform_remove_probes(JNIEnv *jni, const struct options *options,
                                                   struct problem *problem) {
    return run(&(struct retransform_pass){.jni = jni, .options = options, .problem = problem, .removing = true});
}
