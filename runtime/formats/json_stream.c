#include "runtime/formats/json_stream.h"

#include <string.h>

struct stream {
    const char *at;
    const char *end;
    json_tokener *tokener;
    const struct json_visitor *visitor;
    struct problem *problem;
};

static bool take(struct stream *stream, char wanted) {
    while (stream->at < stream->end && *stream->at && strchr(" \t\r\n", *stream->at))
        stream->at++;
    bool found = stream->at < stream->end && *stream->at == wanted;
    stream->at += found;
    return found;
}

static bool truncated(struct stream *stream) {
    stream->at = stream->end;
    return problem_set(stream->problem, "it is truncated: the JSON ends early");
}

static bool expect(struct stream *stream, char wanted) {
    if (take(stream, wanted))
        return true;
    return stream->at == stream->end ? truncated(stream)
                                     : problem_set(stream->problem, "invalid JSON: expected '%c'", wanted);
}

static bool read_value(struct stream *stream, json_object **value) {
    const ptrdiff_t limit = (ptrdiff_t)JSON_STREAM_MAX_VALUE_MIB << 20;
    ptrdiff_t left = stream->end - stream->at;
    json_tokener_reset(stream->tokener);
    *value = json_tokener_parse_ex(stream->tokener, stream->at, (int)(left < limit ? left : limit));
    enum json_tokener_error error = json_tokener_get_error(stream->tokener);
    if (error == json_tokener_continue && left <= limit)
        return truncated(stream);
    if (error == json_tokener_continue)
        return problem_set(stream->problem, "one value is over the limit of %d MiB", JSON_STREAM_MAX_VALUE_MIB);
    stream->at += json_tokener_get_parse_end(stream->tokener);
    if (error == json_tokener_error_depth)
        return problem_set(stream->problem, "it is nested past the limit of %d levels", JSON_STREAM_MAX_NESTING);
    return error == json_tokener_success ||
           problem_set(stream->problem, "invalid JSON: %s", json_tokener_error_desc(error));
}

static bool hand_over(const struct stream *stream, bool (*visit)(void *, const char *, json_object *), const char *key,
                      json_object *value) {
    bool accepted = !visit || visit(stream->visitor->context, key, value);
    json_object_put(value);
    return accepted;
}

static bool walk_value(struct stream *stream, const char *key) {
    json_object *value;
    if (!take(stream, '['))
        return read_value(stream, &value) && hand_over(stream, stream->visitor->member, key, value);
    if (!hand_over(stream, stream->visitor->member, key, json_object_new_array()))
        return false;
    if (take(stream, ']'))
        return true;
    do {
        if (!read_value(stream, &value) || !hand_over(stream, stream->visitor->element, key, value))
            return false;
    } while (take(stream, ','));
    return expect(stream, ']');
}

static bool walk_member(struct stream *stream) {
    json_object *key;
    if (!expect(stream, '"'))
        return false;
    stream->at--;
    if (!read_value(stream, &key))
        return false;
    bool walked = expect(stream, ':') && walk_value(stream, json_object_get_string(key));
    json_object_put(key);
    return walked;
}

static bool walk_document(struct stream *stream) {
    if (!expect(stream, '{'))
        return false;
    if (!take(stream, '}')) {
        do {
            if (!walk_member(stream))
                return false;
        } while (take(stream, ','));
        if (!expect(stream, '}'))
            return false;
    }
    return (!take(stream, '\0') && stream->at == stream->end) ||
           problem_set(stream->problem, "there is more text after the JSON object");
}

bool json_stream_walk(const char *text, size_t size, const struct json_visitor *visitor, struct problem *problem) {
    struct stream stream = {text, text + size, json_tokener_new_ex(JSON_STREAM_MAX_NESTING), visitor, problem};
    if (!stream.tokener)
        return problem_set(problem, "out of memory");
    json_tokener_set_flags(stream.tokener, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
    bool walked = walk_document(&stream);
    json_tokener_free(stream.tokener);
    if (walked)
        return true;
    size_t line = 1;
    for (const char *at = text; at < stream.at; at++)
        line += *at == '\n';
    struct problem cause = *problem;
    return problem_set(problem, "%s (line %zu)", cause.text, line);
}
