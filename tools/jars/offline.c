#include "tools/jars/offline.h"

#include "classfile/instrument/jdk.h"

// Numbers rise from class to class, as in a JVM, so that their longer encodings are used too.
static uint32_t number_sites(void *context, const struct site *sites, size_t count) {
    enum {
        START_OVER = 1 << 22
    };
    (void)sites;
    struct offline *offline = context;
    uint32_t first = offline->sites_numbered % START_OVER + 1;
    offline->sites_numbered = first + (uint32_t)count - 1;
    return first;
}

static void pass_on_uncounted(void *context, const struct method *method, const char *reason) {
    struct offline *offline = context;
    if (offline->uncounted)
        offline->uncounted(offline->context, &offline->file, method, reason);
}

enum class_status offline_rewrite(struct offline *offline, struct bytes original) {
    struct class_file *file = &offline->file;
    if (class_parse(file, original) != CLASS_OK)
        return file->error.status;
    struct rewrite_policy policy = {
        .library = jdk_owns(file->name, true),
        .callers = true,
        .reflect = true,
        .chains = true,
        .follows = offline->live,
        .context = offline,
        .number_sites = number_sites,
        .uncounted = pass_on_uncounted,
    };
    if (offline->lines) {
        policy.meters = true;
        policy.library = policy.callers = policy.chains = policy.follows = false;
    }
    enum class_status status = rewrite_class(file, &policy, &offline->result);
    offline->rewritten = original;
    if (status != CLASS_OK || !offline->result.changed)
        return status;
    offline->rewritten = class_bytes(file);
    return offline->rewritten.data ? CLASS_OK : class_out_of_memory(file);
}
