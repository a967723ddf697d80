// Findings for a terminal.
#include "runtime/model/estimates.h"
#include "runtime/model/timeline.h"
#include "tools/findings/base/blame.h"
#include "tools/findings/base/words.h"
#include "tools/findings/findings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 100,
    MAX_FRAMES = 12,
};

static void write_place(FILE *out, struct place place) {
    spell_name(out, place.method, "");
    if (place.line)
        fprintf(out, ":%" PRIu32, place.line);
    fputc('\n', out);
}

// Breaks before a word, so that a number stays with its unit.
static void write_paragraph(FILE *out, const char *lead, const char *text) {
    char *copy = strdup(text), *line = copy;
    for (; line && strlen(line) > WIDTH - strlen(lead); lead = "    ") {
        char *cut = line + WIDTH - strlen(lead);
        while (cut > line && (*cut != ' ' || (cut[-1] >= '0' && cut[-1] <= '9')))
            cut--;
        if (cut == line)
            break;
        *cut = '\0';
        fputs(lead, out);
        spell_name(out, line, "");
        fputc('\n', out);
        line = cut + 1;
    }
    fputs(lead, out);
    spell_name(out, line ? line : text, "");
    fputc('\n', out);
    free(copy);
}

static void write_finding(FILE *out, const struct findings *findings, const struct finding *finding) {
    fprintf(out, "\n%s, %s%s: ", finding->kind->title, finding_amount(finding).text,
            finding->run_bytes ? " in one window" : "");
    write_place(out, finding->location);
    char *summary = finding_summary(findings, finding);
    write_paragraph(out, "    ", summary);
    free(summary);
    if (finding->fix)
        write_paragraph(out, "    Fix: ", finding->fix);
    if (finding->depth > 1 || (finding->kind->timed && !finding->kind->has_pauses))
        fputs("    Most common stack:\n", out);
    else
        return;
    for (size_t i = 0; i < finding->depth && i < MAX_FRAMES; i++) {
        fputs("        ", out);
        write_place(out, finding->stack[i]);
    }
    if (finding->depth > MAX_FRAMES)
        fprintf(out, "        ... and %zu more\n", finding->depth - MAX_FRAMES);
}

static void write_heading(FILE *out, const struct findings *findings) {
    const struct timeline *timeline = findings->timeline;
    fprintf(out, "%s allocated", words_bytes((double)snapshot_totals(findings->snapshot).bytes).text);
    if (!timeline) {
        fputs(findings->timeline_left_out ? ". To see when, leave out --app, which cannot use the timeline.\n"
                                          : ". The profile has no timeline: record with timeline=1ms to see when.\n",
              out);
        return;
    }
    fprintf(out, " in %s, seen through a window of %s.\n", words_duration(timeline_end(timeline)).text,
            words_duration(findings->window).text);
    fprintf(out, "Timeline: period %s asked, %s achieved; %.2f%% of %s readings merged.\n",
            words_duration(timeline_clock(timeline)->period).text,
            words_duration(timeline_achieved_period(timeline)).text, 100 * timeline_merged_share(timeline),
            spell_number(timeline_clock(timeline)->readings).text);
}

void findings_write_text(FILE *out, const struct findings *findings) {
    if (*findings->heading)
        write_paragraph(out, "", findings->heading);
    else
        write_heading(out, findings);
    if (!*findings->heading && estimates_exist(findings->snapshot))
        write_paragraph(out, "", estimates_note(findings->snapshot).text);
    if (findings->removed)
        fprintf(out, "The JIT removed %s of that, which the findings leave out.\n",
                words_bytes((double)findings->removed).text);
    char *warning = findings_warning(findings);
    if (warning)
        write_paragraph(out, "Warning: ", warning);
    free(warning);
    if (blame_unclaimed(findings->blame))
        fprintf(out, "--exclude leaves %s with no frame to blame.%s\n",
                words_bytes((double)blame_unclaimed(findings->blame)).text,
                findings->snapshot->stacks ? "" : " Record with stacks=512k to see further up.");
    for (size_t i = 0; i < findings->count; i++)
        write_finding(out, findings, &findings->items[i]);
    if (findings->bursts_left_out)
        fprintf(out, "\n%zu smaller bursts are left out.\n", findings->bursts_left_out);
    if (findings->count == 0 && !*findings->heading)
        fputs(findings->snapshot->facts.objects_only ? "\nFindings need bytes, and this profile has none.\n"
                                                     : "\nNothing stands out.\n",
              out);
}
