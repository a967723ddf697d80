#include "tools/export/summary_findings.h"

#include "tools/export/summary_text.h"
#include "tools/findings/findings.h"

#include <stdlib.h>

enum {
    MOST_FINDINGS = 5
};

static void write_finding(FILE *out, const struct finding *finding) {
    fprintf(out, "  %s, %s%s: ", finding->kind->title, finding_amount(finding).text,
            finding->run_bytes ? " in one window" : "");
    summary_text_write_place(out, finding->location);
    fputs(finding->uncounted ? "  (estimated)\n" : "\n", out);
    if (finding->fix)
        summary_text_write(out, "      ", finding->fix, 3);
}

void summary_findings_write(FILE *out, const struct summary *summary) {
    const struct findings *findings = summary->findings;
    fputs(findings_at_rank(findings, 1) ? "\nFindings\n" : "\nFindings: nothing stands out.\n", out);
    char *warning = findings_warning(findings);
    if (warning)
        summary_text_write(out, "  Warning: ", warning, 3);
    free(warning);
    size_t shown = 0;
    for (const struct finding *next; shown < MOST_FINDINGS && (next = findings_at_rank(findings, shown + 1)); shown++)
        write_finding(out, next);
    if (shown && shown < findings->count)
        fprintf(out, "  ... and %zu more, which `jtally findings` lists\n", findings->count - shown);
}
