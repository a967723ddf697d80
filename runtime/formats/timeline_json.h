// A timeline as the JSON object that docs/reference/profile-format.md describes.
#ifndef JTALLY_RUNTIME_FORMATS_TIMELINE_JSON_H
#define JTALLY_RUNTIME_FORMATS_TIMELINE_JSON_H

#include "runtime/base/problem.h"
#include "runtime/model/timeline.h"

#include <stdio.h>

struct json_object;

#define TIMELINE_JSON_KEYS \
    "origin_us period_ns achieved_period_ns observed_ns readings merged_readings locations threads slices pauses"

// False when memory runs out or the stream fails.
bool timeline_write_json(FILE *out, const struct timeline *timeline);

// NULL, with the cause in `problem`, for anything that timeline_write_json could not have written.
struct timeline *timeline_from_json(struct json_object *json, struct problem *problem);

#endif
