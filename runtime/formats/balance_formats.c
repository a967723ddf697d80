#include "runtime/formats/balance_formats.h"

#include "runtime/formats/profile_values.h"

#include <inttypes.h>

// A series is one field of every reading.
#define RESIDENT_AT(part) (offsetof(struct memory_reading, resident) + (part) * sizeof(uint64_t))
#define USED_AT(limit) (offsetof(struct memory_reading, used) + (limit) * sizeof(uint64_t))
#define TIME_AT offsetof(struct memory_reading, time_us)

#define LARGEST (UINT64_C(1) << 58) // so that sums and differences fit in 64 bits

static void write_series(struct json_writer *json, const char *key, const struct balance_sheet *sheet, size_t field) {
    json_writer_new_line(json);
    json_writer_open(json, key, '[');
    for (size_t i = 0; i < sheet->count; i++)
        json_writer_number(json, NULL, *(const uint64_t *)((const char *)&sheet->readings[i] + field));
    json_writer_close(json, ']');
}

static void write_sheet(struct json_writer *json, const struct balance_sheet *sheet) {
    json_writer_open(json, NULL, '{');
    json_writer_optional_text(json, "process", *sheet->process ? sheet->process : NULL);
    json_writer_optional_text(json, "note", *sheet->note ? sheet->note : NULL);
    json_writer_number(json, "launched_us", sheet->launched_us);
    json_writer_open(json, "limits", '{');
    for (size_t limit = 0; limit < MEMORY_LIMITS; limit++)
        json_writer_optional_number(json, balance_limits[limit].key, sheet->limits[limit]);
    json_writer_close(json, '}');
    write_series(json, "times_us", sheet, TIME_AT);
    json_writer_open(json, "resident", '{');
    for (size_t part = 0; part < MEMORY_PARTS; part++)
        write_series(json, balance_parts[part].key, sheet, RESIDENT_AT(part));
    json_writer_close(json, '}');
    json_writer_open(json, "used", '{');
    for (size_t limit = 0; limit < MEMORY_LIMITS; limit++)
        write_series(json, balance_limits[limit].key, sheet, USED_AT(limit));
    json_writer_close(json, '}');
    json_writer_close(json, '}');
}

void balance_write_json(struct json_writer *json, const struct balance_sheet *list) {
    if (!list)
        return;
    json_writer_new_line(json);
    json_writer_open(json, "memory", '[');
    for (; list; list = list->next)
        write_sheet(json, list);
    json_writer_close(json, ']');
}

static void read_series(struct profile_reader *reader, json_object *group, const char *key, struct balance_sheet *sheet,
                        size_t field) {
    size_t count = group ? profile_numbers(reader, group, key, BALANCE_MOST_READINGS, LARGEST) : 0;
    if (count && count != sheet->count)
        profile_refuse(reader, key, "needs a number for each of \"times_us\"");
    for (size_t i = 0; i < count && i < sheet->count; i++)
        *(uint64_t *)((char *)&sheet->readings[i] + field) = reader->numbers[i];
}

static void read_text(struct profile_reader *reader, json_object *entry, const char *key, char *into, size_t size) {
    const char *text = profile_optional_text(reader, entry, key);
    (void)snprintf(into, size, "%s", text ? text : "");
}

void balance_read_json(struct profile_reader *reader, json_object *entry) {
    size_t count = profile_numbers(reader, entry, "times_us", BALANCE_MOST_READINGS, LARGEST);
    bool rising = count > 0;
    for (size_t i = 1; i < count; i++)
        rising &= reader->numbers[i] > reader->numbers[i - 1];
    if (!rising) {
        profile_refuse(reader, "times_us", "needs rising times");
        return;
    }
    struct balance_sheet *sheet = balance_append(&reader->snapshot->balance, count);
    profile_stored(reader, sheet != NULL);
    if (!sheet)
        return;
    read_text(reader, entry, "process", sheet->process, sizeof sheet->process);
    read_text(reader, entry, "note", sheet->note, sizeof sheet->note);
    sheet->launched_us = profile_number(reader, entry, "launched_us", LARGEST);
    read_series(reader, entry, "times_us", sheet, TIME_AT);
    json_object *resident = profile_member(reader, entry, "resident"), *used = profile_member(reader, entry, "used");
    json_object *limits = profile_member(reader, entry, "limits");
    for (size_t part = 0; part < MEMORY_PARTS; part++)
        read_series(reader, resident, balance_parts[part].key, sheet, RESIDENT_AT(part));
    for (size_t limit = 0; limit < MEMORY_LIMITS; limit++) {
        read_series(reader, used, balance_limits[limit].key, sheet, USED_AT(limit));
        sheet->limits[limit] = limits ? profile_number(reader, limits, balance_limits[limit].key, LARGEST) : 0;
    }
}

static void declare_gauge(FILE *out, const char *metric, const char *help) {
    fprintf(out, "# HELP %s %s.\n# TYPE %s gauge\n", metric, help, metric);
}

static void write_limits(FILE *out, const char *metric, const char *help, const uint64_t *values) {
    declare_gauge(out, metric, help);
    for (size_t limit = 0; limit < MEMORY_LIMITS; limit++)
        if (values[limit])
            fprintf(out, "%s{resource=\"%s\"} %" PRIu64 "\n", metric, balance_limits[limit].key, values[limit]);
}

void balance_write_metrics(FILE *out, const struct balance_sheet *sheet) {
    if (!sheet)
        return;
    const struct memory_reading *last = balance_last(sheet);
    declare_gauge(out, "jtally_resident_bytes", "Resident memory by part, in part estimated");
    for (size_t part = 0; part < MEMORY_PARTS; part++)
        fprintf(out, "jtally_resident_bytes{part=\"%s\"} %" PRIu64 "\n", balance_parts[part].key, last->resident[part]);
    write_limits(out, "jtally_resource_used", "What counts against a limit: bytes, threads or mappings", last->used);
    write_limits(out, "jtally_resource_limit", "The limit, where there is one", sheet->limits);
}
