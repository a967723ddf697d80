// Writes JSON strings for the writers that stream.
#ifndef JTALLY_RUNTIME_FORMATS_JSON_QUOTE_H
#define JTALLY_RUNTIME_FORMATS_JSON_QUOTE_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdio.h>

// `scratch` is any json-c string, reused from call to call. False when memory runs out; the caller checks the stream.
bool json_quote(FILE *out, json_object *scratch, const char *text);

#endif
