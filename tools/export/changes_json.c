// Changes for other programs: docs/reference/profile-format.md describes the keys.
#include "tools/export/changes_text.h"

#include "runtime/formats/json_writer.h"
#include "tools/analysis/amounts.h"
#include "tools/base/cli.h"

#include <math.h>

#define FORMAT_VERSION 1
#define DECIMALS 6

static void write_amounts(struct json_writer *json, const char *key, const struct changes *changes,
                          struct change_amounts amounts) {
    json_writer_open(json, key, '{');
    for (size_t i = 0; i < changes->column_count; i++) {
        long double value = amounts.values[i];
        json_writer_key(json, changes->columns[i]->name);
        fprintf(json->out, "%.*Lf", value == floorl(value) ? 0 : DECIMALS, value);
    }
    json_writer_close(json, '}');
}

static void write_sides(struct json_writer *json, const struct changes *changes, struct change_amounts before,
                        struct change_amounts after) {
    write_amounts(json, "before", changes, before);
    write_amounts(json, "after", changes, after);
    if (changes->columns[changes->ranked]->sampled)
        json_writer_decimal(json, "margin", (double)amounts_margin(before.variance + after.variance), DECIMALS);
}

static void write_change(struct json_writer *json, const struct changes *changes, const struct change *change) {
    json_writer_new_line(json);
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "kind", changes_kind(change->before, change->after, changes->ranked));
    json_writer_text(json, "location", change->location);
    json_writer_optional_text(json, "type", *change->type ? change->type : NULL);
    write_sides(json, changes, change->before, change->after);
    json_writer_open(json, "lines", '[');
    for (const struct line_change *line = change->lines; line < change->lines + change->line_count; line++) {
        json_writer_open(json, NULL, '{');
        json_writer_text(json, "location", line->location);
        json_writer_number(json, "line", line->line);
        write_sides(json, changes, line->before, line->after);
        json_writer_close(json, '}');
    }
    json_writer_close(json, ']');
    json_writer_close(json, '}');
}

void changes_write_json(FILE *out, const struct changes *changes, size_t limit, const struct changes_request *request) {
    struct json_writer *json = &(struct json_writer){.out = out};
    const struct measure *ranking = changes->columns[changes->ranked];
    size_t listed = changes->count < limit ? changes->count : limit;
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "format", "jtally-diff");
    json_writer_number(json, "version", FORMAT_VERSION);
    json_writer_text(json, "by", ranking->name);
    json_writer_text(json, "unit", measure_unit_names[ranking->unit]);
    json_writer_flag(json, "estimated", ranking->sampled || request->estimated);
    json_writer_optional_number(json, "operations_before", request->before.operations);
    json_writer_optional_number(json, "operations_after", request->after.operations);
    write_sides(json, changes, changes->before, changes->after);
    json_writer_number(json, "not_listed", changes->count - listed + changes->hidden);
    json_writer_new_line(json);
    json_writer_open(json, "changes", '[');
    for (size_t i = 0; i < listed; i++)
        write_change(json, changes, &changes->items[i]);
    json_writer_new_line(json);
    json_writer_close(json, ']');
    json_writer_close(json, '}');
    fputc('\n', out);
    cli_need_memory(json_writer_finish(json) || ferror(out));
}
