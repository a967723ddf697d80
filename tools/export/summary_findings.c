#include "tools/export/summary_findings.h"

#include "tools/export/summary_text.h"
#include "tools/findings/findings.h"

#include <stdlib.h>

// A finding with this share is shown even if it comes after the usual number.
#define LARGE_SHARE 0.1

enum {
    USUAL_FINDINGS = 5,
    MOST_FINDINGS = 8,
};

static void write_finding(FILE *out, const struct findings *findings, const struct finding *finding) {
    fprintf(out, "  %s, %s%s", finding->kind->title, finding_amount(finding).text,
            finding->run_bytes ? " in one window" : "");
    if (finding->kind->is_cause || finding->kind->says_calls)
        fprintf(out, " (%.*f%%)", finding->share < LARGE_SHARE, 100 * finding->share);
    fputs(": ", out);
    summary_text_write_place(out, finding->location);
    fputs(finding->uncounted && !finding->has_exact_bytes ? "  (estimated)\n" : "\n", out);
    char *summary = finding_brief(findings, finding);
    summary_text_write(out, "      ", finding->fix ? finding->fix : summary, 3);
    free(summary);
}

static bool has_room(size_t shown, const struct finding *next) {
    return shown < USUAL_FINDINGS ||
           (shown < MOST_FINDINGS && next->kind->tier == TIER_COST && next->share >= LARGE_SHARE);
}

void summary_findings_write(FILE *out, const struct summary *summary) {
    const struct findings *findings = summary->findings;
    fputs(findings_at_rank(findings, 1) ? "\nFindings\n" : "\nFindings: nothing stands out.\n", out);
    char *warning = findings_warning(findings);
    if (warning)
        summary_text_write(out, "  Warning: ", warning, 3);
    free(warning);
    size_t shown = 0;
    for (const struct finding *next; (next = findings_at_rank(findings, shown + 1)) && has_room(shown, next); shown++)
        write_finding(out, findings, next);
    if (shown && shown < findings->count)
        fprintf(out, "  ... and %zu more, which `jtally findings` lists\n", findings->count - shown);
}
