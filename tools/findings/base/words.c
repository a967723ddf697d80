#include "tools/findings/base/words.h"

#include "runtime/base/units.h"
#include "runtime/model/timeline.h"

#include <string.h>
#include <time.h>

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
    return spell_duration(nanoseconds);
}

struct spelt words_count(uint64_t count, bool estimated) {
    uint64_t step = 1;
    while (estimated && count / step >= 100)
        step *= 10;
    struct spelt spelt;
    snprintf(spelt.text, sizeof spelt.text, "%s%.26s", estimated ? "about " : "",
             spell_number(snapshot_sum(count, step / 2) / step * step).text);
    return spelt;
}

static const char *after_last_dot(const char *name, size_t length) {
    const char *dot = *name == '<' ? NULL : memrchr(name, '.', length);
    return dot ? dot + 1 : name;
}

const char *words_short_type(const char *type) {
    return after_last_dot(type, strlen(type));
}

const char *words_short_method(const char *method) {
    if (strcmp(method, "java.lang.invoke.StringConcatFactory.makeConcatWithConstants") == 0)
        return "string concatenation";
    const char *own_name = after_last_dot(method, strcspn(method, "("));
    return own_name == method ? method : after_last_dot(method, (size_t)(own_name - 1 - method));
}

struct spelt words_moment(uint64_t time, const struct finding *finding) {
    struct spelt spelt;
    int digits = finding->end - finding->start < 10 * UNITS_MILLISECOND ? 5 : 3;
    snprintf(spelt.text, sizeof spelt.text, "%.*f s", digits, (double)time / 1e9);
    return spelt;
}

void words_say_when(FILE *out, const struct timeline *timeline, const struct finding *finding) {
    uint64_t wall = timeline_clock(timeline)->origin + finding->start;
    time_t seconds = (time_t)(wall / UNITS_SECOND);
    struct tm utc;
    char clock[16];
    strftime(clock, sizeof clock, "%H:%M:%S", gmtime_r(&seconds, &utc));
    fprintf(out, "from %s to %s (%s.%03u UTC)", words_moment(finding->start, finding).text,
            words_moment(finding->end, finding).text, clock, (unsigned)(wall % UNITS_SECOND / UNITS_MILLISECOND));
}
