// The balance sheet in a JSON profile, as docs/reference/profile-format.md describes it, and in the metrics.
#ifndef JTALLY_RUNTIME_FORMATS_BALANCE_FORMATS_H
#define JTALLY_RUNTIME_FORMATS_BALANCE_FORMATS_H

#include "runtime/formats/json_writer.h"
#include "runtime/model/balance_sheet.h"

struct json_object;
struct profile_reader;

#define BALANCE_JSON_KEYS "process note launched_us times_us resident used limits"

// Writes the member `memory`, unless the list is empty.
void balance_write_json(struct json_writer *json, const struct balance_sheet *list);

// Reads one entry of that member.
void balance_read_json(struct profile_reader *reader, struct json_object *entry);

// The last reading, for Prometheus. `sheet` may be NULL.
void balance_write_metrics(FILE *out, const struct balance_sheet *sheet);

#endif
