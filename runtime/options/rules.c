#include "runtime/options/rules.h"

#include "runtime/options/class_patterns.h"
#include "runtime/options/histograms.h"
#include "runtime/options/methods.h"

#include <stdlib.h>
#include <string.h>

struct rules {
    struct class_patterns include;
    struct class_patterns exclude;
    struct class_patterns library;
    struct packages app;
    struct methods *tracked;
    struct methods *signatures;
    struct histograms *histograms;
};

// The JDK numbers these classes in the order that it generates them, which differs from run to run.
static const char *const numbered_by_jdk[] = {
    "sun.reflect.GeneratedConstructorAccessor",
    "sun.reflect.GeneratedMethodAccessor",
    "sun.reflect.GeneratedSerializationConstructorAccessor",
    "jdk.internal.reflect.GeneratedConstructorAccessor",
    "jdk.internal.reflect.GeneratedMethodAccessor",
    "jdk.internal.reflect.GeneratedSerializationConstructorAccessor",
    "jdk.proxy",
    "com.sun.proxy.jdk.proxy",
};

bool rules_build(struct options *options, struct problem *problem) {
    struct rules *rules = options->rules = calloc(1, sizeof *rules);
    if (!rules)
        return problem_set(problem, "out of memory");
    for (size_t i = 0; i < options->app.count; i++)
        if (!packages_add(&rules->app, options->app.items[i], problem))
            return false;
    return class_patterns_build(&rules->include, &options->include, false, problem) &&
           class_patterns_build(&rules->exclude, &options->exclude, true, problem) &&
           class_patterns_build(&rules->library, &options->library, false, problem) &&
           methods_add_list(&rules->signatures, &options->signature, problem) &&
           methods_add_list(&rules->tracked, &options->track, problem) &&
           methods_add_track_file(&rules->tracked, options, problem) &&
           histograms_build(&rules->histograms, options, problem);
}

void rules_free(struct rules *rules) {
    if (!rules)
        return;
    class_patterns_free(&rules->include);
    class_patterns_free(&rules->exclude);
    class_patterns_free(&rules->library);
    packages_free(&rules->app);
    methods_free(rules->tracked);
    methods_free(rules->signatures);
    histograms_free(rules->histograms);
    free(rules);
}

bool rules_rewrites(const struct options *options, const char *class_name) {
    const struct rules *rules = options->rules;
    return (!rules->include.count || class_patterns_holds(&rules->include, class_name)) &&
           !class_patterns_holds(&rules->exclude, class_name);
}

bool rules_rewrites_all(const struct options *options) {
    return !options->rules->include.count && !options->rules->exclude.count;
}

bool rules_is_library(const struct options *options, const char *class_name) {
    return class_patterns_holds(&options->rules->library, class_name);
}

const struct packages *rules_app(const struct options *options) {
    return &options->rules->app;
}

uint64_t rules_tracked_checksum(const struct options *options) {
    return methods_checksum(options->rules->tracked);
}

bool rules_tracks_any(const struct options *options) {
    return options->rules->tracked != NULL;
}

bool rules_tracks(const struct options *options, const char *class_name, const char *method) {
    return methods_hold(options->rules->tracked, class_name, method);
}

bool rules_shows_signature(const struct options *options, const char *class_name, const char *method) {
    return methods_hold(options->rules->signatures, class_name, method);
}

static void drop_digits_after(char *name, const char *prefix) {
    size_t length = strlen(prefix);
    if (strncmp(name, prefix, length) != 0)
        return;
    const char *rest = name + length + strspn(name + length, "0123456789");
    memmove(name + length, rest, strlen(rest) + 1);
}

void rules_aggregate(const struct options *options, char *class_name) {
    for (size_t i = 0; i < sizeof numbered_by_jdk / sizeof *numbered_by_jdk; i++)
        drop_digits_after(class_name, numbered_by_jdk[i]);
    for (size_t i = 0; i < options->aggregate.count; i++)
        drop_digits_after(class_name, options->aggregate.items[i]);
    char *proxy = strstr(class_name, "$Proxy");
    if (proxy)
        drop_digits_after(proxy, "$Proxy");
}

size_t rules_histogram(const struct options *options, const char *type, const int32_t **bounds) {
    return histograms_bounds(options->rules->histograms, type, bounds);
}

// aprof's buckets: the first bound opens the second bucket, and each later bound closes one.
size_t rules_bucket(const int32_t *bounds, size_t count, int32_t length) {
    if (!count || length < bounds[0])
        return 0;
    size_t bucket = 1;
    while (bucket < count && length > bounds[bucket])
        bucket++;
    return bucket;
}
