#include "runtime/formats/json_writer.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <math.h>
#include <string.h>

#define INDENT 2

bool json_writer_finish(struct json_writer *json) {
    json_object_put(json->scratch);
    json->scratch = NULL;
    return !json->failed && !ferror(json->out);
}

static void quote(struct json_writer *json, const char *text) {
    int cause = errno; // of an earlier failed write, for the caller
    // When its buffer cannot grow, json-c returns part of the text, and only errno tells.
    errno = 0;
    if (!json->scratch)
        json->scratch = json_object_new_string("");
    // json-c 0.16 leaks a reused string's buffer when it is set to "".
    const char *quoted = !*text ? "\"\""
                         : json_object_set_string(json->scratch, text)
                             ? json_object_to_json_string_ext(json->scratch, JSON_C_TO_STRING_NOSLASHESCAPE)
                             : NULL;
    bool whole = quoted && errno != ENOMEM;
    errno = errno ? errno : cause;
    fputs(whole ? quoted : "", json->out);
    json->failed |= !whole;
}

static void break_line(struct json_writer *json) {
    if (json->indented)
        fprintf(json->out, "\n%*s", (int)json->depth * INDENT, "");
    else if (json->line_due)
        fputc('\n', json->out);
    json->line_due = false;
}

static void start_value(struct json_writer *json, const char *key) {
    if (json->after_value)
        fputc(',', json->out);
    if (json->depth)
        break_line(json);
    if (key)
        fprintf(json->out, "\"%s\":%s", key, json->indented ? " " : "");
    json->after_value = true;
}

void json_writer_key(struct json_writer *json, const char *key) {
    start_value(json, NULL);
    if (key) {
        quote(json, key);
        fputs(json->indented ? ": " : ":", json->out);
    }
}

void json_writer_open(struct json_writer *json, const char *key, char bracket) {
    start_value(json, key);
    fputc(bracket, json->out);
    json->depth++;
    json->after_value = false;
}

void json_writer_close(struct json_writer *json, char bracket) {
    json->depth--;
    break_line(json);
    fputc(bracket, json->out);
    json->after_value = true;
}

void json_writer_new_line(struct json_writer *json) {
    json->line_due = true;
}

void json_writer_text(struct json_writer *json, const char *key, const char *text) {
    start_value(json, key);
    quote(json, text);
}

void json_writer_number(struct json_writer *json, const char *key, uint64_t value) {
    start_value(json, key);
    fprintf(json->out, "%" PRIu64, value);
}

// The JVM sets a locale, in which printf may write the point as a comma.
void json_writer_decimal(struct json_writer *json, const char *key, double value, int decimals) {
    char text[DBL_MAX_10_EXP + 64];
    start_value(json, key);
    snprintf(text, sizeof text, "%.*f", decimals, isfinite(value) ? value : 0);
    fwrite(text, 1, strspn(text, "-0123456789"), json->out);
    if (decimals)
        fprintf(json->out, ".%s", text + strlen(text) - decimals);
}

void json_writer_flag(struct json_writer *json, const char *key, bool value) {
    start_value(json, key);
    fputs(value ? "true" : "false", json->out);
}

void json_writer_optional_text(struct json_writer *json, const char *key, const char *text) {
    if (text)
        json_writer_text(json, key, text);
}

void json_writer_optional_number(struct json_writer *json, const char *key, uint64_t value) {
    if (value)
        json_writer_number(json, key, value);
}

void json_writer_optional_flag(struct json_writer *json, const char *key, bool value) {
    if (value)
        json_writer_flag(json, key, true);
}
