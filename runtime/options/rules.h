// What the options say about a class, method or type. Names are dotted UTF-8, such as `java.util.HashMap$Node`.
// Any thread may ask at any time.
#ifndef JTALLY_RUNTIME_OPTIONS_RULES_H
#define JTALLY_RUNTIME_OPTIONS_RULES_H

#include "runtime/base/packages.h"
#include "runtime/options/options.h"

// For options_parse: reads the patterns and files that the options name.
bool rules_build(struct options *options, struct problem *problem);
void rules_free(struct rules *rules);

// Whether `include` and `exclude` let the class be rewritten.
bool rules_rewrites(const struct options *options, const char *class_name);
bool rules_rewrites_all(const struct options *options);

// Whether `library` matches the class. The JDK's own classes are the caller's business.
bool rules_is_library(const struct options *options, const char *class_name);

// What `app` names. The agent adds what `auto` finds.
const struct packages *rules_app(const struct options *options);

// Whether `track` or `track.file` names any method at all, and whether they name this one.
bool rules_tracks_any(const struct options *options);
bool rules_tracks(const struct options *options, const char *class_name, const char *method);
// Tells whether two runs track the same methods.
uint64_t rules_tracked_checksum(const struct options *options);

// Whether `signature` asks for this location's parameter types.
bool rules_shows_signature(const struct options *options, const char *class_name, const char *method);

// Drops, in place, the serial numbers of generated classes and those after an `aggregate` prefix.
void rules_aggregate(const struct options *options, char *class_name);

// The sorted histogram bounds for an array type spelt as in reports (`char[]`). Returns how many: 0 for no histogram,
// at most OPTIONS_MAX_BOUNDS. `*bounds` lives as long as the options.
size_t rules_histogram(const struct options *options, const char *type, const int32_t **bounds);

// Which of the `count + 1` buckets holds an array of this length.
size_t rules_bucket(const int32_t *bounds, size_t count, int32_t length);

#endif
