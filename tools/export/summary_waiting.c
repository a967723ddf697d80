#include "tools/export/summary_waiting.h"

#include "runtime/formats/text_operations.h"
#include "tools/analysis/amounts.h"
#include "tools/analysis/wait_lines.h"
#include "tools/base/cli.h"
#include "tools/export/summary_text.h"

#include <stdlib.h>
#include <string.h>

// Of the time at work, for a line to be shown.
#define LEAST_SHARE_FIRST 0.02
#define LEAST_SHARE_LATER 0.05

static const char *conclusion(struct call_split split) {
    double waiting = split.time - split.parts[PART_CPU];
    if (split.parts[CAUSE_PROCESSOR] > waiting / 2)
        return "The machine is too busy, or the container is at its CPU limit.";
    if (split.parts[CAUSE_PAUSE] > waiting / 2)
        return "Less garbage, or a larger heap, would shorten those pauses.";
    return "Faster code or less garbage would gain little.";
}

static void write_headline(FILE *out, const struct wait_lines *waits) {
    char *text;
    size_t size;
    FILE *words = open_memstream(&text, &size);
    cli_need_memory(words);
    struct call_split split = waits->operation ? waits->call : waits->work;
    if (waits->operation)
        fprintf(words, "Calls of %s mostly wait. The mean call takes %s: ", waits->operation,
                spell_duration((uint64_t)split.time).text);
    else
        fputs("The threads mostly wait. Their time at work is ", words);
    text_write_call_split(words, split);
    fprintf(words, ". %s", conclusion(split));
    cli_need_memory(fclose(words) == 0);
    summary_text_write(out, "", text, 3);
    free(text);
}

static void write_line(FILE *out, const struct wait_line *line, double work) {
    fprintf(out, "%15s %5.1f%%  ", amounts_spell(line->time, MEASURE_NANOSECONDS).text,
            100 * (double)line->time / work);
    summary_text_write_place(out, line->place);
    fprintf(out, "  (%s)\n", wait_cause_words[line->cause].type);
    if (!line->holder.method)
        return;
    fprintf(out, "%26sheld by ", "");
    summary_text_write_place(out, line->holder);
    fprintf(out, " for %.0f%% of that\n", 100 * line->holder_share);
}

// Returns whether there was any.
static bool write_lines(FILE *out, const struct wait_lines *waits, double least_share) {
    size_t shown = 0;
    for (; shown < waits->count && (double)waits->lines[shown].time >= least_share * waits->work.time; shown++) {
        if (shown == 0)
            fprintf(out, "\nWaiting by line (estimated from samples), of %s that threads were at work\n",
                    amounts_spell(waits->work.time, MEASURE_NANOSECONDS).text);
        write_line(out, &waits->lines[shown], waits->work.time);
    }
    return shown > 0;
}

// On a crowded machine every program mostly waits, which says nothing of the program. A slow operation is news even so.
static bool is_only_crowded(const struct wait_lines *waits) {
    struct call_split rest = waits->work;
    rest.time -= rest.parts[CAUSE_PROCESSOR];
    return !waits->operation && wait_lines_mostly_wait(waits) && wait_lines_waiting_share(rest) <= 0.5;
}

static bool leads(const struct wait_lines *waits) {
    return wait_lines_mostly_wait(waits) && !is_only_crowded(waits);
}

void summary_waiting_write_first(FILE *out, const struct summary *summary) {
    struct wait_lines waits = wait_lines_of(summary->snapshot);
    if (!leads(&waits))
        return;
    write_headline(out, &waits);
    if (write_lines(out, &waits, LEAST_SHARE_FIRST) && !summary->snapshot->facts.no_allocations)
        fputc('\n', out);
}

void summary_waiting_write_later(FILE *out, const struct summary *summary) {
    struct wait_lines waits = wait_lines_of(summary->snapshot);
    if (!leads(&waits))
        write_lines(out, &waits, LEAST_SHARE_LATER);
    if (is_only_crowded(&waits))
        fprintf(out,
                "\nThreads queued for a processor for %.0f%% of their time at work: the machine is busy, or the CPU is "
                "limited.\n",
                100 * waits.work.parts[CAUSE_PROCESSOR] / waits.work.time);
}

bool summary_waiting_covers(const struct measure_table *table) {
    static const char *const names[] = {WAITING_TABLE, IDLE_TABLE, HOLDING_TABLE, THREAD_TIMES_TABLE,
                                        OPERATION_TIMES_TABLE};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(table->name, names[i]) == 0)
            return true;
    return false;
}
