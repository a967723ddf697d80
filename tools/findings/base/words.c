#include "tools/findings/base/words.h"

#include "runtime/base/units.h"
#include "runtime/model/timeline.h"
#include "tools/base/cli.h"

#include <time.h>

enum {
    MAX_PAUSES_LISTED = 3
};

static struct spelt three_digits(double value, const char *unit) {
    struct spelt spelt;
    snprintf(spelt.text, sizeof spelt.text, "%.*f %s", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value, unit);
    return spelt;
}

struct spelt words_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    struct spelt whole;
    snprintf(whole.text, sizeof whole.text, "%.0f B", bytes);
    return unit ? three_digits(bytes, units[unit]) : whole;
}

struct spelt words_duration(uint64_t nanoseconds) {
    double time = (double)nanoseconds;
    if (nanoseconds < UNITS_MILLISECOND)
        return three_digits(time / 1e3, "us");
    return nanoseconds < UNITS_SECOND ? three_digits(time / 1e6, "ms") : three_digits(time / 1e9, "s");
}

const char *words_title(enum finding_kind kind) {
    static const char *const titles[] = {
        [FINDING_DOMINANT] = "Dominant location", [FINDING_BURST] = "Burst",
        [FINDING_REGROWTH] = "Keeps regrowing",   [FINDING_BOXING] = "Boxing",
        [FINDING_REBUILT] = "Rebuilt every time", [FINDING_EXCEPTIONS] = "Exceptions on a hot path",
    };
    return titles[kind];
}

double words_rate(const struct finding *finding) {
    uint64_t duration = finding->end - finding->start;
    return duration ? (double)finding->totals.bytes * 1e9 / (double)duration : 0;
}

// Enough digits to tell the start of a stretch from its end.
static struct spelt moment(uint64_t time, const struct finding *finding) {
    struct spelt spelt;
    int digits = finding->end - finding->start < 10 * UNITS_MILLISECOND ? 5 : 3;
    snprintf(spelt.text, sizeof spelt.text, "%.*f s", digits, (double)time / 1e9);
    return spelt;
}

static void say_when(FILE *out, const struct timeline *timeline, const struct finding *finding) {
    uint64_t wall = timeline_clock(timeline)->origin + finding->start;
    time_t seconds = (time_t)(wall / UNITS_SECOND);
    struct tm utc;
    char clock[16];
    strftime(clock, sizeof clock, "%H:%M:%S", gmtime_r(&seconds, &utc));
    fprintf(out, "from %s to %s (%s.%03u UTC)", moment(finding->start, finding).text,
            moment(finding->end, finding).text, clock, (unsigned)(wall % UNITS_SECOND / UNITS_MILLISECOND));
}

static void say_dominant(FILE *out, const struct timeline *timeline, const struct finding *finding) {
    fprintf(out, "Score %u of 100: %.1f%% of the bytes ", finding->score, 100 * finding->share);
    if (timeline)
        say_when(out, timeline, finding);
    else
        fputs("of the whole run", out);
    if (finding->end)
        fprintf(out, ", at %s/s", words_bytes(words_rate(finding)).text);
    fputc('.', out);
}

static void say_pauses(FILE *out, const struct timeline *timeline, const struct finding *burst) {
    uint64_t count = 0, paused = 0, longest = 0;
    for (size_t i = 0; i < burst->pause_count; i++) {
        const struct timeline_pause *pause = timeline_pause(timeline, burst->first_pause + i);
        count += pause->count;
        paused += pause->paused;
        longest = pause->longest > longest ? pause->longest : longest;
    }
    if (count > MAX_PAUSES_LISTED || count != burst->pause_count) {
        fprintf(out, " %s GC pauses followed, %s in all, the longest %s.", spell_number(count).text,
                words_duration(paused).text, words_duration(longest).text);
        return;
    }
    fputs(count == 0 ? " No GC pause followed" : count == 1 ? " A GC pause followed:" : " GC pauses followed:", out);
    for (size_t i = 0; i < burst->pause_count; i++) {
        const struct timeline_pause *pause = timeline_pause(timeline, burst->first_pause + i);
        fprintf(out, "%s %s at %s", i ? "," : "", words_duration(pause->paused).text, moment(pause->start, burst).text);
    }
    fputc('.', out);
}

static void say_burst(FILE *out, const struct timeline *timeline, const struct finding *burst) {
    fprintf(out, "%s/s for %s, ", words_bytes(words_rate(burst)).text, words_duration(burst->end - burst->start).text);
    say_when(out, timeline, burst);
    fprintf(out, ": %.1f%% of the bytes then. The program's usual rate is %s/s.", 100 * burst->share,
            words_bytes(burst->usual_rate).text);
    say_pauses(out, timeline, burst);
}

static void say_cause(FILE *out, const struct finding *cause) {
    struct spelt times = spell_number(cause->times);
    if (cause->kind == FINDING_REGROWTH)
        fprintf(out, "%s ran out of room and made a new array %s times", cause->subject, times.text);
    else if (cause->kind == FINDING_BOXING)
        fprintf(out, "%s values were boxed as %s", times.text, cause->subject);
    else
        fprintf(out, "A new %s was built %s times", cause->subject, times.text);
    fprintf(out, ". At stake: %s bytes, %.1f%% of all.", spell_number(cause->totals.bytes).text, 100 * cause->share);
}

char *words_summary(const struct findings *findings, const struct finding *finding) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    cli_need_memory(out);
    if (finding->kind == FINDING_DOMINANT)
        say_dominant(out, findings->timeline, finding);
    else if (finding->kind == FINDING_BURST)
        say_burst(out, findings->timeline, finding);
    else
        say_cause(out, finding);
    cli_need_memory(fclose(out) == 0 && text);
    return text;
}
