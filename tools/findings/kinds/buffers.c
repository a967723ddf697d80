// A large buffer that is made anew for each read.
#include "runtime/model/idiom.h"
#include "tools/base/cli.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/base/words.h"
#include "tools/findings/kinds/kinds.h"

#include <string.h>

#define OPENING_CALL                                                                                                \
    "java\\.(io\\.(Buffered(Reader|InputStream)|(InputStream|File|LineNumber)Reader)|util\\.zip\\.\\w+InputStream)" \
    "\\.<init>|java\\.nio\\.file\\.Files\\.(newBufferedReader|lines)"
#define SIZED_CALL "java\\.(io\\.(Buffered\\w+|LineNumberReader)|util\\.zip\\.\\w+)\\.<init>"
#define READING_CALL                                                                                    \
    "java\\..*\\.(read\\w*|lines|collect|toList|transferTo)|java\\.lang\\.String\\.<init>|java\\.io\\." \
    "ByteArrayOutputStream\\.write"

enum {
    LEAST_SIZE = 4096,
    LEAST_BUFFERS = 100,
};

struct buffer_inquiry {
    struct pattern *opening_call, *sized_call, *reading_call;
};

static void say_buffer(FILE *out, const struct findings *findings, const struct finding *cause) {
    (void)findings;
    fprintf(out, "The line made %s of buffer to read into, %s times.",
            words_bytes((double)cause->totals.bytes / (double)cause->times).text, spell_number(cause->times).text);
    cause_say_stake(out, cause);
}

static const struct finding_kind buffer_kind = {
    .name = "buffer", .title = "A large buffer for each read", .say = say_buffer, .is_cause = true};

static bool is_buffer(const struct buffer_inquiry *inquiry, const struct row *row) {
    if (!row->totals.objects || row->totals.bytes / row->totals.objects < LEAST_SIZE)
        return false;
    return row->key.via ? pattern_matches(inquiry->opening_call, row->key.via)
                        : row->idiom && strcmp(row->idiom, IDIOM_READ_BUFFER) == 0;
}

// The counts cannot say how much was read. What the method allocates to hold it is the nearest sign.
static uint64_t bytes_kept_from_reading(const struct findings *findings, const struct buffer_inquiry *inquiry,
                                        const char *method) {
    uint64_t bytes = 0;
    for (const struct row *row = findings->snapshot->rows; row; row = row->hh.next)
        if (row->key.caller.method == method && row->key.via && pattern_matches(inquiry->reading_call, row->key.via))
            bytes = snapshot_sum(bytes, row->totals.bytes);
    return bytes;
}

static void find_buffer(struct findings *findings, const struct buffer_inquiry *inquiry,
                        const struct charged_line *line) {
    struct finding cause = {
        .kind = &buffer_kind,
        .location = line->place,
        .fix = "Size the buffer for what is really read, or keep one and use it again. Data that is in memory "
               "already needs no buffered reader or stream.",
    };
    for (size_t i = 0; i < line->count; i++) {
        const struct row *row = line->rows[i];
        if (!is_buffer(inquiry, row))
            continue;
        cause_stake(&cause, row);
        if (!cause.subject) {
            cause.subject = row->key.type;
        }
        // Of a reader's two buffers, the one that the line can size is named.
        if (!cause.via || (row->key.via && pattern_matches(inquiry->sized_call, row->key.via)))
            cause.via = row->key.via;
        // A reader has one buffer of bytes and one of chars.
        cause.times = snapshot_sum(cause.times, row->key.type == cause.subject ? row->totals.objects : 0);
    }
    if (cause.via && !pattern_matches(inquiry->sized_call, cause.via))
        cause.fix = finding_text(findings,
                                 "%s makes a buffer that takes no size. Read a small input whole, as bytes, and make "
                                 "a String of those; or open it less often.",
                                 words_short_method(cause.via));
    if (cause.times >= LEAST_BUFFERS && cause_matters(findings, &cause) &&
        bytes_kept_from_reading(findings, inquiry, line->place.method) < cause.totals.bytes / 2)
        cause_add(findings, cause);
}

void buffers_find(struct findings *findings) {
    struct buffer_inquiry inquiry = {cli_pattern("opening", OPENING_CALL), cli_pattern("sized", SIZED_CALL),
                                     cli_pattern("reading", READING_CALL)};
    for (struct charged_line line = {0}; cause_next_line(findings, &line);)
        find_buffer(findings, &inquiry, &line);
    pattern_free(inquiry.opening_call);
    pattern_free(inquiry.sized_call);
    pattern_free(inquiry.reading_call);
}
