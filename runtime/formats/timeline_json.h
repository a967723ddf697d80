// A timeline as the JSON object that docs/timeline.md describes.
#ifndef JTALLY_RUNTIME_FORMATS_TIMELINE_JSON_H
#define JTALLY_RUNTIME_FORMATS_TIMELINE_JSON_H

#include "runtime/base/problem.h"
#include "runtime/model/timeline.h"

#include <stdio.h>

struct json_object;

// False when memory runs out. The caller checks the stream.
bool timeline_write_json(FILE *out, const struct timeline *timeline);

// NULL, with the cause in `problem`, for anything that timeline_write_json could not have written.
struct timeline *timeline_from_json(struct json_object *json, struct problem *problem);

#endif
