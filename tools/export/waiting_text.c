#include "tools/export/waiting_text.h"

#include "runtime/model/waiting_table.h"
#include "tools/analysis/amounts.h"
#include "tools/analysis/ranking.h"
#include "tools/export/summary_text.h"

// A thread that was at work for less than this part of its time counts as idle.
#define LEAST_WORK 0.001

enum {
    MOST_THREADS = 50
};

static struct spelt spell_time(long double nanoseconds) {
    return amounts_spell(nanoseconds, MEASURE_NANOSECONDS);
}

void waiting_text_write_holders(FILE *out, const struct snapshot *snapshot, double threshold, double divisor) {
    struct measured holding = measured_find(snapshot, HOLDING_TABLE);
    struct ranked *holders = holding.table ? ranking_of(snapshot, holding, RANKING_BY_LOCATION) : NULL;
    if (!holders)
        return;
    double least = threshold / 100 * (double)measured_total(snapshot, holding).value;
    fprintf(out, "\nLocks: where the holder was, and which lines waited meanwhile\n%15s  holder\n", "waiting");
    for (const struct ranked *holder = holders; holder && (double)holder->rank > least; holder = holder->hh.next) {
        fprintf(out, "%15s  ", spell_time((long double)holder->rank / divisor).text);
        summary_text_write_place(out, holder->name);
        fputc('\n', out);
        for (const struct ranked *line = holder->parts; line && (double)line->rank > least; line = line->hh.next) {
            fprintf(out, "%15s    held up ", spell_time((long double)line->rank / divisor).text);
            spell_name(out, line->name.method, "");
            fputc('\n', out);
        }
    }
    ranking_free(holders);
}

static void write_times(FILE *out, const long double times[THREAD_TIMES], const char *name) {
    for (size_t i = 0; i < THREAD_TIMES; i++)
        fprintf(out, " %16s", spell_time(times[i]).text);
    long double left = times[THREAD_ELAPSED] - times[THREAD_CPU] - times[THREAD_WAITING] - times[THREAD_IDLE];
    fprintf(out, " %14s %6.1Lf%%  ", amounts_spell_change(left, MEASURE_NANOSECONDS).text,
            times[THREAD_ELAPSED] > 0 ? 100 * left / times[THREAD_ELAPSED] : 0);
    spell_name(out, name, "");
    fputc('\n', out);
}

static int busiest_first(const struct ranked *a, const struct ranked *b) {
    return (a->total < b->total) - (a->total > b->total);
}

void waiting_text_write_threads(FILE *out, const struct snapshot *snapshot) {
    struct measured of[THREAD_TIMES];
    for (size_t i = 0; i < THREAD_TIMES; i++)
        if (!(of[i] = measured_find(snapshot, thread_time_measures[i])).table || of[i].table != of[0].table)
            return;
    struct ranked *threads = ranking_of(snapshot, of[THREAD_ELAPSED], RANKING_BY_LOCATION);
    if (!threads)
        return;
    for (struct ranked *thread = threads; thread; thread = thread->hh.next)
        thread->total = thread->figures[of[THREAD_CPU].index].value + thread->figures[of[THREAD_WAITING].index].value;
    HASH_SORT(threads, busiest_first);
    fprintf(out, "\nHow each thread's time adds up: waiting and idle are estimates, and the others are from clocks\n");
    fprintf(out, " %16s %16s %16s %16s %22s  thread\n", "elapsed", "cpu", "waiting", "idle", "left over");
    long double all[THREAD_TIMES] = {0}, rest[THREAD_TIMES] = {0};
    size_t shown = 0, folded = 0;
    for (const struct ranked *thread = threads; thread; thread = thread->hh.next) {
        bool is_shown = shown < MOST_THREADS && (double)thread->total > LEAST_WORK * (double)thread->rank;
        long double times[THREAD_TIMES];
        for (size_t i = 0; i < THREAD_TIMES; i++) {
            all[i] += times[i] = thread->figures[of[i].index].value;
            rest[i] += is_shown ? 0 : times[i];
        }
        if (is_shown)
            write_times(out, times, thread->name.method);
        ++*(is_shown ? &shown : &folded);
    }
    char others[64];
    (void)snprintf(others, sizeof others, "<%zu more>", folded);
    if (folded)
        write_times(out, rest, others);
    write_times(out, all, "<all threads>");
    ranking_free(threads);
}
