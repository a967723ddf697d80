#include "tools/findings/base/finding.h"

#include "runtime/base/array.h"
#include "tools/base/cli.h"
#include "tools/findings/base/words.h"

#include <stdlib.h>

void finding_add(struct findings *findings, struct finding finding) {
    cli_need_memory(ARRAY_APPEND(findings->items, findings->count, finding));
}

struct spelt finding_amount(const struct finding *finding) {
    return finding->kind->amount ? finding->kind->amount(finding) : words_bytes((double)finding->totals.bytes);
}

double finding_rate(const struct finding *finding) {
    uint64_t duration = finding->end - finding->start;
    return duration ? (double)finding->totals.bytes * 1e9 / (double)duration : 0;
}

char *finding_summary(const struct findings *findings, const struct finding *finding) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    cli_need_memory(out);
    finding->kind->say(out, findings, finding);
    if (finding->via && finding->via != finding->subject)
        fprintf(out, " The line allocates through its call of %s.", finding->via);
    if (finding->uncounted)
        fprintf(out, " The line ran uncounted, so its bytes are an estimate%s.",
                finding->kind->timed && findings->timeline ? ", spread evenly over the run" : "");
    cli_need_memory(fclose(out) == 0 && text);
    return text;
}
