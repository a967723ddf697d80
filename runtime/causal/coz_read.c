#include "runtime/base/spelling.h"
#include "runtime/causal/coz_file.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
#define LARGEST_NUMBER 1e19

enum {
    MOST_FIELDS = 16
};

// One line, taken apart. The first failure sticks.
struct coz_record {
    const char *kind;
    struct coz_field {
        const char *key, *value;
    } fields[MOST_FIELDS];
    size_t count;
    struct problem fault;
};

static void fail(struct coz_record *record, const char *before, const char *what, const char *after) {
    if (!*record->fault.text)
        problem_set(&record->fault, "%s%.60s%s", before, what, after);
}

static void add_field(struct coz_record *record, const char *key, const char *value) {
    if (record->count == MOST_FIELDS)
        fail(record, "it has too many fields", "", "");
    else
        record->fields[record->count++] = (struct coz_field){key, value ? value : ""};
}

// NULL if there is no such field.
static const char *optional_text(const struct coz_record *record, const char *key) {
    for (size_t i = 0; i < record->count; i++)
        if (strcasecmp(record->fields[i].key, key) == 0)
            return record->fields[i].value;
    return NULL;
}

static const char *text_of(struct coz_record *record, const char *key) {
    const char *text = optional_text(record, key);
    if (!text || !*text)
        fail(record, "it has no ", key, "");
    return text ? text : "";
}

static double number_of(struct coz_record *record, const char *key) {
    const char *text = text_of(record, key);
    char *end;
    double number = strtod(text, &end);
    if (end != text && !*end && number >= 0 && number < 2 * LARGEST_NUMBER)
        return number;
    fail(record, "its ", key, " is not a number from zero up");
    return 0;
}

static double optional_number(struct coz_record *record, const char *key) {
    return optional_text(record, key) ? number_of(record, key) : 0;
}

static void need_memory(struct coz_record *record, bool stored) {
    if (!stored)
        fail(record, "out of memory", "", "");
}

static void read_experiment(struct coz_reader *reader, struct coz_record *record) {
    free(reader->selected);
    reader->selected = strdup(text_of(record, "selected"));
    need_memory(record, reader->selected);
    reader->speedup = number_of(record, "speedup");
    reader->duration = number_of(record, "duration");
    if (reader->speedup > 1)
        fail(record, "its speedup is above 1", "", "");
    reader->results->experiments++;
    reader->results->crowding += optional_number(record, "crowding");
}

static void add_trial(struct coz_reader *reader, struct coz_record *record, bool is_latency, double cost, double work) {
    struct causal_subject subject = {reader->selected, text_of(record, "name"), is_latency};
    if (!reader->selected)
        fail(record, "no experiment comes before it", "", "");
    // Coz writes a duration that has gone below zero as a huge unsigned one.
    else if (!*record->fault.text && reader->duration < LARGEST_NUMBER)
        need_memory(record,
                    causal_results_add(reader->results, subject, (struct causal_trial){reader->speedup, cost, work}));
}

static void read_throughput(struct coz_reader *reader, struct coz_record *record) {
    add_trial(reader, record, false, reader->duration, number_of(record, "delta"));
}

// Coz gives only the calls in flight, and by Little's law those take turns at spending the whole duration.
static void read_latency(struct coz_reader *reader, struct coz_record *record) {
    if (optional_text(record, "latency"))
        add_trial(reader, record, true, number_of(record, "latency"), number_of(record, "departures"));
    else
        add_trial(reader, record, true, number_of(record, "difference") * reader->duration,
                  number_of(record, "arrivals"));
}

static void read_samples(struct coz_reader *reader, struct coz_record *record) {
    const char *line = text_of(record, "location");
    need_memory(record, causal_results_add_samples(reader->results, line, number_of(record, "count")));
}

static uint64_t pid_of(struct coz_record *record) {
    return (uint64_t)fmin(optional_number(record, "pid"), INT32_MAX);
}

static void read_startup(struct coz_reader *reader, struct coz_record *record) {
    reader->results->runs++;
    free(reader->selected);
    reader->selected = NULL;
    if (reader->listener.started)
        reader->listener.started(reader->listener.context, pid_of(record));
}

static void read_runtime(struct coz_reader *reader, struct coz_record *record) {
    const char *message = optional_text(record, "message");
    if (message && reader->listener.said)
        reader->listener.said(reader->listener.context, message);
}

static void read_shutdown(struct coz_reader *reader, struct coz_record *record) {
    const char *reason = optional_text(record, "reason");
    if (reason && reader->listener.ended)
        reader->listener.ended(reader->listener.context, pid_of(record), reason);
}

static const struct coz_kind {
    const char *name;
    void (*read)(struct coz_reader *reader, struct coz_record *record);
} kinds[] = {
    {"experiment", read_experiment},
    {"throughput-point", read_throughput},
    {"throughput_point", read_throughput},
    {"progress-point", read_throughput},
    {"latency-point", read_latency},
    {"latency_point", read_latency},
    {"samples", read_samples},
    {"startup", read_startup},
    {"runtime", read_runtime},
    {"shutdown", read_shutdown},
    {NULL, NULL},
};

static const struct coz_kind *kind_named(const char *name) {
    const struct coz_kind *kind = kinds;
    while (kind->name && strcasecmp(kind->name, name) != 0)
        kind++;
    return kind->name ? kind : NULL;
}

static char *trimmed(char *text) {
    text += strspn(text, SPACES);
    for (size_t length = strlen(text); length && strchr(SPACES, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static void split_text(struct coz_record *record, char *line) {
    record->kind = trimmed(strsep(&line, "\t"));
    for (char *value; (value = strsep(&line, "\t"));) {
        const char *key = trimmed(strsep(&value, "="));
        if (value)
            add_field(record, key, trimmed(value));
        else if (*key)
            fail(record, "the field '", key, "' has no =");
    }
}

// The record's texts live as long as the object.
static void split_json(struct coz_record *record, json_object *object) {
    if (!json_object_is_type(object, json_type_object)) {
        fail(record, "it is not a whole JSON object", "", "");
        return;
    }
    json_object_object_foreach(object, key, value) {
        add_field(record, key, json_object_get_string(value));
    }
    record->kind = text_of(record, "type");
}

// JCoz logs through spdlog, which starts each line with the likes of `[2020-03-01 10:00:00.000] [logger] [info] `.
static char *after_log_prefix(char *line) {
    for (char *end; *line == '[' && (end = strchr(line, ']'));)
        line = end + 1 + strspn(end + 1, " ");
    return line;
}

bool coz_read_line(struct coz_reader *reader, char *line, struct problem *problem) {
    reader->line_number++;
    if (strncmp(line, SPELLING_BYTE_ORDER_MARK, strlen(SPELLING_BYTE_ORDER_MARK)) == 0)
        line += strlen(SPELLING_BYTE_ORDER_MARK);
    line = trimmed(line);
    if (strchr(line, '\r'))
        return problem_set(problem, "line %" PRIu64 ": it holds a carriage return; end each line with LF or CRLF",
                           reader->line_number);
    char *body = after_log_prefix(line);
    if (!*body)
        return true;
    struct coz_record record = {.kind = ""};
    json_object *object = *body == '{' ? json_tokener_parse(body) : NULL;
    if (*body == '{')
        split_json(&record, object);
    else
        split_text(&record, body);

    const struct coz_kind *kind = kind_named(record.kind);
    bool is_log_message = !kind && body != line && !record.count;
    if (!kind)
        fail(&record, "'", record.kind, "' is no kind of record");
    if (kind && !*record.fault.text)
        kind->read(reader, &record);
    reader->records += kind != NULL;
    json_object_put(object);
    return is_log_message || !*record.fault.text ||
           problem_set(problem, "line %" PRIu64 ": %s", reader->line_number, record.fault.text);
}
