#include "tools/findings/base/finding.h"

#include "runtime/base/array.h"
#include "runtime/base/interned.h"
#include "runtime/model/grouping.h"
#include "tools/base/cli.h"
#include "tools/findings/base/words.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

void finding_add(struct findings *findings, struct finding finding) {
    cli_need_memory(ARRAY_APPEND(findings->items, findings->count, finding));
}

const char *finding_text(struct findings *findings, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    const char *kept = length >= 0 ? interned_add(&findings->texts, text) : NULL;
    cli_need_memory(kept);
    free(text);
    return kept;
}

const char *finding_place_text(struct findings *findings, struct place place) {
    return place.line ? finding_text(findings, "%s:%" PRIu32, place.method, place.line) : place.method;
}

struct spelt finding_amount(const struct finding *finding) {
    return finding->kind->amount ? finding->kind->amount(finding) : words_bytes((double)finding->totals.bytes);
}

double finding_rate(const struct finding *finding) {
    uint64_t duration = finding->end - finding->start;
    return duration ? (double)finding->totals.bytes * 1e9 / (double)duration : 0;
}

static void say_circumstances(FILE *out, const struct findings *findings, const struct finding *finding) {
    if (finding->via && finding->via != finding->subject && !finding->kind->says_calls)
        fprintf(out, " The line %s through its call of %s.", finding->cause ? "waits" : "allocates", finding->via);
    if (finding->caller.method && !finding->kind->says_calls)
        fprintf(out, " It is mostly called from %s%s.", finding->caller.method,
                grouping_suffix((struct label){.line = finding->caller.line}).text);
    if (finding->uncounted && findings->snapshot->facts.count != COUNT_OBJECTS)
        fputs(finding->has_exact_bytes ? " The bytes are exact, and the numbers of objects are estimated from samples."
                                       : " These figures are estimated from samples.",
              out);
    else if (finding->uncounted)
        fprintf(out, " The line ran uncounted, so its bytes are an estimate%s.",
                finding->kind->timed && findings->timeline ? ", spread evenly over the run" : "");
}

static char *said(const struct findings *findings, const struct finding *finding, bool in_full) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    cli_need_memory(out);
    finding->kind->say(out, findings, finding);
    if (in_full)
        say_circumstances(out, findings, finding);
    cli_need_memory(fclose(out) == 0 && text);
    return text;
}

char *finding_summary(const struct findings *findings, const struct finding *finding) {
    return said(findings, finding, true);
}

char *finding_brief(const struct findings *findings, const struct finding *finding) {
    return said(findings, finding, false);
}
