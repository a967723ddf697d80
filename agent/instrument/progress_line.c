#include "agent/instrument/progress_line.h"

#include "classfile/instrument/progress_probe.h"
#include "runtime/base/nearest.h"
#include "runtime/options/progress_point.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

// No other lock is taken under this one.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct progress_search {
    bool class_seen, probed, failed;
    bool may_be_nested; // a class of the same file, which has yet to load, may have the line
    struct line_neighbours nearest_lines;
    struct problem failure; // why the probe could not be put in
    char nearest_class[200];
    size_t nearest_distance;
} found;

void progress_line_reset(void) {
    pthread_mutex_lock(&lock);
    found = (struct progress_search){0};
    pthread_mutex_unlock(&lock);
}

// The class of the same simple name in another package is nearer than any typing error.
static void consider_as_candidate(const char *wanted, const char *class_name) {
    const char *dot = strrchr(class_name, '.');
    const char *wanted_dot = strrchr(wanted, '.');
    struct nearest nearest = {.word = wanted_dot ? wanted_dot + 1 : wanted};
    nearest_offer(&nearest, dot ? dot + 1 : class_name);
    if (!nearest.best)
        return;
    pthread_mutex_lock(&lock);
    if (!*found.nearest_class || nearest.distance < found.nearest_distance) {
        (void)snprintf(found.nearest_class, sizeof found.nearest_class, "%s", class_name);
        found.nearest_distance = nearest.distance;
    }
    pthread_mutex_unlock(&lock);
}

bool progress_line_concerns(const struct options *options, const char *class_name) {
    struct progress_point point;
    if (!*options->progress || !progress_point_parse(options->progress, &point))
        return false;
    if (progress_point_holds(&point, class_name))
        return true;
    consider_as_candidate(point.class_name, class_name);
    return false;
}

static bool has_nested_classes(const struct class_file *file) {
    for (uint32_t i = 1; i < file->pool.count; i++) {
        struct bytes name = pool_class_name(&file->pool, i);
        if (name.length > file->name.length && name.data[file->name.length] == '$' &&
            memcmp(name.data, file->name.data, file->name.length) == 0)
            return true;
    }
    return false;
}

struct bytes progress_line_add_probe(const struct options *options, struct class_file *original, struct bytes source) {
    struct progress_point point;
    struct class_file file;
    struct line_neighbours neighbours = {0};
    bool probed = false;
    progress_point_parse(options->progress, &point);
    enum class_status status = class_parse(&file, source);
    file.source_map = original->source_map;
    if (status == CLASS_OK)
        status = progress_probe_add(&file, point.line, &probed, &neighbours);
    uint8_t *out = status == CLASS_OK && probed ? arena_alloc(&original->arena, class_size(&file)) : NULL;
    struct bytes result = {out, out ? class_size(&file) : 0};
    if (out)
        class_write(&file, out);

    pthread_mutex_lock(&lock);
    found.class_seen = true;
    found.probed |= out != NULL;
    found.may_be_nested |= has_nested_classes(original);
    progress_probe_offer_line(&found.nearest_lines, point.line, neighbours.before);
    progress_probe_offer_line(&found.nearest_lines, point.line, neighbours.after);
    if (status != CLASS_OK || (probed && !out)) {
        found.failed = true;
        problem_set(&found.failure, "%s", status == CLASS_OK ? "out of memory" : class_error_text(&file));
    }
    pthread_mutex_unlock(&lock);
    class_release(&file);
    return result;
}

bool progress_line_has_failed(void) {
    pthread_mutex_lock(&lock);
    bool failed = !found.probed && (found.failed || (found.class_seen && !found.may_be_nested));
    pthread_mutex_unlock(&lock);
    return failed;
}

static void describe_missing_line(const struct progress_search *search, const char *point, struct problem *remark) {
    uint16_t before = search->nearest_lines.before;
    uint16_t after = search->nearest_lines.after;
    char advice[96] = "Its class has no line numbers: compile it with -g, or name an operation instead.";
    if (before && after)
        (void)snprintf(advice, sizeof advice, "The nearest lines with code are %u and %u.", before, after);
    else if (before || after)
        (void)snprintf(advice, sizeof advice, "The nearest line with code is %u.", before ? before : after);
    problem_set(remark, "The progress point %.200s has no code%s. %s", point,
                search->may_be_nested ? " in the classes loaded so far" : "", advice);
}

bool progress_line_remark(const struct options *options, struct problem *remark) {
    pthread_mutex_lock(&lock);
    struct progress_search search = found;
    pthread_mutex_unlock(&lock);
    if (search.probed)
        return false;
    if (search.failed)
        problem_set(remark, "The progress point %.200s cannot be counted: %.200s.", options->progress,
                    search.failure.text);
    else if (search.class_seen)
        describe_missing_line(&search, options->progress, remark);
    else
        problem_set(remark, "The class of the progress point %.200s has not been loaded. %s%s%s", options->progress,
                    *search.nearest_class ? "Did you mean " : "Give it with its package.", search.nearest_class,
                    *search.nearest_class ? "?" : "");
    return true;
}
