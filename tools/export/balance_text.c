#include "tools/export/balance_text.h"

#include "runtime/memory/trend.h"
#include "tools/base/cli.h"
#include "tools/export/summary_text.h"
#include "tools/findings/base/forecast.h"
#include "tools/findings/base/words.h"
#include "tools/findings/findings.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_SHOWN_GAIN (1 << 20)
#define ROW "  %-30s %11s %11s %12s"

static struct spelt spell_change(uint64_t before, uint64_t after) {
    struct spelt spelt;
    snprintf(spelt.text, sizeof spelt.text, "%s%.32s",
             after > before   ? "+"
             : after < before ? "-"
                              : "",
             words_bytes(fabs((double)after - (double)before)).text);
    return spelt;
}

static struct spelt spell_amount(enum memory_limit limit, uint64_t value) {
    return balance_is_count(limit) ? spell_number(value) : words_bytes((double)value);
}

static void write_row(FILE *out, const char *title, uint64_t before, uint64_t after) {
    fprintf(out, ROW, title, words_bytes((double)before).text, words_bytes((double)after).text,
            spell_change(before, after).text);
}

// `sheet` is NULL where the two readings are not its first and last.
static void write_parts(FILE *out, const struct memory_reading *before, const struct memory_reading *after,
                        const struct balance_sheet *sheet) {
    fprintf(out, ROW "\n", "Part", sheet ? "At first" : "Old", sheet ? "At the end" : "New", "Change");
    for (enum memory_part part = 0; part < MEMORY_PARTS; part++) {
        char title[64];
        snprintf(title, sizeof title, "%s%s", balance_parts[part].title, balance_is_measured(part) ? "" : " *");
        write_row(out, title, before->resident[part], after->resident[part]);
        struct trend trend = sheet ? trend_of_part(sheet, part) : (struct trend){0};
        if (trend_gain(trend) >= LEAST_SHOWN_GAIN)
            fprintf(out, "  rising by %s a minute", words_bytes(trend.per_second * 60).text);
        fputc('\n', out);
    }
    write_row(out, "all", balance_total(before), balance_total(after));
    fputs("\n  * Estimated from what the JVM and malloc say that they hold. The rest are Linux's figures.\n", out);
}

static void write_limits(FILE *out, const struct balance_sheet *sheet) {
    fprintf(out, "\n  %-30s %11s %11s\n", "Limit", "In use", "Of");
    for (enum memory_limit limit = 0; limit < MEMORY_LIMITS; limit++) {
        uint64_t used = balance_last(sheet)->used[limit], most = sheet->limits[limit];
        fprintf(out, "  %-30s %11s %11s",
                limit == LIMIT_HEAP ? "heap, after an old collection" : balance_limits[limit].title,
                used || limit == LIMIT_DIRECT ? spell_amount(limit, used).text : "-",
                most ? spell_amount(limit, most).text : "no limit");
        if (used && most)
            fprintf(out, " %5.0f%%", 100 * (double)used / (double)most);
        fputc('\n', out);
    }
}

static void write_heading(FILE *out, const struct balance_sheet *sheet) {
    fputs(*sheet->process ? "Resident memory of " : "Resident memory", out);
    spell_name(out, sheet->process, "");
    const struct memory_reading *last = balance_last(sheet);
    fprintf(out, ": %s, %s in %s\n", words_bytes((double)balance_total(last)).text,
            spell_change(balance_total(sheet->readings), balance_total(last)).text,
            words_duration((last->time_us - sheet->readings->time_us) * 1000).text);
}

static void write_forecast(FILE *out, const struct findings *findings) {
    char *text = NULL;
    size_t size = 0;
    FILE *sentence = open_memstream(&text, &size);
    cli_need_memory(sentence);
    forecast_say_first_limit(sentence, findings);
    cli_need_memory(fclose(sentence) == 0 && text);
    if (size)
        summary_text_write(out, "  ", text + 1, 3);
    free(text);
}

static void need_sheet(const struct snapshot *snapshot, const char *path) {
    if (!snapshot->balance)
        cli_fail("%s has no balance sheet, which only the JSON profiles of this version hold, and a filter drops",
                 path);
}

void balance_text_write(FILE *out, const struct snapshot *snapshot, const char *path) {
    need_sheet(snapshot, path);
    for (const struct balance_sheet *sheet = snapshot->balance; sheet; sheet = sheet->next) {
        write_heading(out, sheet);
        write_parts(out, sheet->readings, balance_last(sheet), sheet);
        if (*sheet->note)
            summary_text_write(out, "  Note: ", sheet->note, 5);
        write_limits(out, sheet);
        fputc('\n', out);
    }
    struct findings findings;
    findings_collect(&findings, snapshot, 0, NULL);
    if (findings.first_limit.sheet)
        write_forecast(out, &findings);
    else
        fputs("  Nothing grows like a leak, so there is no forecast.\n", out);
    findings_free(&findings);
}

static struct memory_reading sum_of_last(const struct balance_sheet *sheet) {
    struct memory_reading sum = {0};
    for (; sheet; sheet = sheet->next)
        for (size_t part = 0; part < MEMORY_PARTS; part++)
            sum.resident[part] = snapshot_sum(sum.resident[part], balance_last(sheet)->resident[part]);
    return sum;
}

void balance_text_write_diff(FILE *out, const struct snapshot *before, const struct snapshot *after,
                             char *const *paths) {
    need_sheet(before, paths[0]);
    need_sheet(after, paths[1]);
    struct memory_reading old = sum_of_last(before->balance), new = sum_of_last(after->balance);
    fputs("Resident memory at the end of each profile\n", out);
    write_parts(out, &old, &new, NULL);
}

// The parts that changed most, as in "heap 1.00 GiB (+20.0 MiB)".
static void write_changed_parts(FILE *out, const struct balance_sheet *sheet) {
    const uint64_t *first = sheet->readings->resident, *last = balance_last(sheet)->resident;
    char text[3 * SUMMARY_WIDTH] = "";
    size_t length = 0;
    unsigned shown = 0;
    for (int place = 0; place < 4; place++) {
        size_t best = MEMORY_PARTS;
        uint64_t most = LEAST_SHOWN_GAIN;
        for (size_t part = 0; part < MEMORY_PARTS; part++)
            if (!(shown >> part & 1) && snapshot_less(last[part], first[part]) >= most) {
                best = part;
                most = last[part] - first[part];
            }
        if (best == MEMORY_PARTS)
            break;
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%s %s%s (%s)", shown ? "; " : "",
                                   balance_parts[best].title, balance_is_measured(best) ? "" : "about ",
                                   words_bytes((double)last[best]).text, spell_change(first[best], last[best]).text);
        shown |= 1U << best;
    }
    if (shown)
        summary_text_write(out, "  ", text, 2);
}

void balance_text_write_summary(FILE *out, const struct summary *summary) {
    // A summary of CPU time has looked for no leaks.
    struct findings own = {0};
    if (*summary->findings->heading && summary->snapshot->balance && !summary->snapshot->facts.no_allocations)
        findings_collect(&own, summary->snapshot, 0, NULL);
    const struct findings *findings = own.snapshot ? &own : summary->findings;
    const struct balance_sheet *sheet = findings->first_limit.sheet;
    if (sheet) {
        fputc('\n', out);
        write_heading(out, sheet);
        write_changed_parts(out, sheet);
        write_forecast(out, findings);
    }
    if (own.snapshot)
        findings_free(&own);
}
