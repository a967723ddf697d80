// Walks a JSON object, handing over each element of its lists as a small json-c tree of its own. The whole document as
// one tree would take ten times its size.
#ifndef JTALLY_RUNTIME_FORMATS_JSON_STREAM_H
#define JTALLY_RUNTIME_FORMATS_JSON_STREAM_H

#include "runtime/base/problem.h"

#include <json-c/json.h>

#define JSON_STREAM_MAX_NESTING 16
#define JSON_STREAM_MAX_VALUE_MIB 16

// Either may be NULL. Each returns false to stop the walk, after setting the problem.
struct json_visitor {
    bool (*member)(void *context, const char *key, json_object *value);  // an empty array stands for a list
    bool (*element)(void *context, const char *key, json_object *value); // each element of that list
    void *context;
};

// A problem ends with the number of the line on which it was met.
bool json_stream_walk(const char *text, size_t size, const struct json_visitor *visitor, struct problem *problem);

#endif
