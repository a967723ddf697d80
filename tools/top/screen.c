#include "tools/top/screen.h"

#include "runtime/base/spelling.h"
#include "runtime/base/units.h"
#include "tools/base/cli.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <wchar.h>

#define FIGURE_WIDTH 8
#define SHARE_WIDTH 6
#define NARROWEST_NAMES 11
#define LARGEST_FIRST "▼"
#define SMALLEST_FIRST "▲"
#define KEYS "q quit  / filter  v view  m measure  r reverse  sort: b rate  o objects/s  t total  n name"

static struct spelt abbreviate(double value, bool bytes) {
    const char *units = " kMGTPE";
    double step = bytes ? 1024 : 1000;
    struct spelt spelt;
    for (; fabs(value) >= 999.95 && units[1]; units++)
        value /= step;
    if (*units == ' ')
        snprintf(spelt.text, sizeof spelt.text, "%.0f", value);
    else
        snprintf(spelt.text, sizeof spelt.text, "%.1f%c", value, *units);
    return spelt;
}

static struct spelt figure(const struct rates *rates, const struct rate *rate, enum rates_column column) {
    enum measure_unit unit = rates_measure(rates, column)->unit;
    double value = rate->figures[column];
    if (unit != MEASURE_NANOSECONDS)
        return abbreviate(value, unit == MEASURE_BYTES);
    struct spelt spelt;
    double ms = value / (double)UNITS_MILLISECOND;
    if (fabs(ms) < 1000)
        snprintf(spelt.text, sizeof spelt.text, "%.1fms", ms);
    else
        snprintf(spelt.text, sizeof spelt.text, "%.1fs", ms / 1000);
    return spelt;
}

static struct spelt column_title(const struct rates *rates, enum rates_column column) {
    const char *name = rates_measure(rates, column)->name;
    struct spelt title;
    snprintf(title.text, sizeof title.text, "%.40s", column == RATES_SECOND_RATE ? "obj" : name);
    for (char *letter = title.text; *letter; letter++)
        *letter = (char)(isgraph((unsigned char)*letter) ? toupper((unsigned char)*letter) : '?');
    size_t length = strlen(title.text);
    snprintf(title.text + length, sizeof title.text - length, "%s", column < RATES_FIRST_TOTAL ? "/s" : "");
    return title;
}

// Without the place for the sort mark. 0 for a column that is not in use.
static int column_width(const struct rates *rates, enum rates_column column) {
    int length = rates_measure(rates, column) ? (int)strlen(column_title(rates, column).text) : -1;
    return length < 0 ? 0 : length < FIGURE_WIDTH ? FIGURE_WIDTH : length + 1;
}

// What is left of the screen's width for names, or 0 for no limit.
static int names_room(const struct screen *screen, const struct rates *rates) {
    int room = screen->columns - SHARE_WIDTH - 2;
    for (enum rates_column column = 0; column < RATES_NAME; column++)
        room -= column_width(rates, column) ? column_width(rates, column) + 1 : 0;
    return !screen->interactive ? 0 : room > NARROWEST_NAMES ? room : NARROWEST_NAMES;
}

static int first_character_width(const char *text, size_t *length) {
    wchar_t character;
    *length = mbrtowc(&character, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){0});
    if (*length <= MB_LEN_MAX && wcwidth(character) >= 0)
        return wcwidth(character);
    for (*length = 1; (text[*length] & 0xc0) == 0x80;)
        ++*length;
    return 1;
}

// Pads a name to `width`, or keeps its end, which says the most. A width of 0 takes it as it is.
static void write_name(FILE *out, const char *name, uint32_t line, int width) {
    char *text = NULL;
    size_t length;
    FILE *safe = open_memstream(&text, &length);
    cli_need_memory(safe != NULL);
    spell_name(safe, name, "");
    if (line)
        fprintf(safe, ":%u", line);
    cli_need_memory(fclose(safe) == 0);
    int used = 0;
    for (const char *at = text; *at; at += length)
        used += first_character_width(at, &length);
    const char *shown = text;
    if (width && used > width) {
        fputc('<', out);
        for (used++; used > width; shown += length)
            used -= first_character_width(shown, &length);
    }
    fprintf(out, "%s%*s", shown, width ? width - used : 0, "");
    free(text);
}

static void write_names(FILE *out, const struct screen *screen, int room, struct place location, const char *type) {
    int location_room = screen->view == RATES_BY_BOTH ? room * 3 / 5 : room;
    if (screen->view != RATES_BY_TYPE)
        write_name(out, location.method ? location.method : SNAPSHOT_UNKNOWN, location.line, location_room);
    if (screen->view == RATES_BY_BOTH)
        fputs("  ", out);
    if (screen->view != RATES_BY_LOCATION)
        write_name(out, type ? type : "", 0, room && screen->view == RATES_BY_BOTH ? room - location_room - 2 : room);
}

// Erasing comes first, since at the right margin it would take the last character with it.
static void start_line(FILE *out, const struct screen *screen, int line) {
    if (line)
        fputc('\n', out);
    if (screen->interactive)
        fputs("\033[K", out);
}

static void write_sums(FILE *out, const struct rates *rates) {
    const struct rate *sum = &rates->sum;
    const struct measure *measure = rates->measures[0];
    if (rates->measures[1]) {
        fprintf(out, "Now %s bytes/s in %s objects/s; so far %s bytes in %s objects",
                figure(rates, sum, RATES_FIRST_RATE).text, figure(rates, sum, RATES_SECOND_RATE).text,
                figure(rates, sum, RATES_FIRST_TOTAL).text, figure(rates, sum, RATES_SECOND_TOTAL).text);
        fputs(sum->estimated ? "; ~ marks estimates" : "", out);
        return;
    }
    spell_name(out, measure->title, "");
    fprintf(out,
            measure->kind == MEASURE_GAUGE ? "%s: changing by %s a second; now %s" : "%s: now %s a second; so far %s",
            measure->sampled ? ", estimated" : "", figure(rates, sum, RATES_FIRST_RATE).text,
            figure(rates, sum, RATES_FIRST_TOTAL).text);
}

static void write_help(FILE *out, const struct screen *screen) {
    if (*screen->filter || screen->typing_filter) {
        fputs("Only what matches: ", out);
        spell_name(out, screen->filter, "");
        fputs(screen->typing_filter ? "_  (Enter ends it)" : screen->interactive ? "  (/ changes it)" : "", out);
    } else if (screen->interactive) {
        fprintf(out, "%.*s", screen->columns, KEYS);
    }
}

static void write_summary(FILE *out, const struct screen *screen, const struct snapshot_facts *facts,
                          const struct rates *rates) {
    uint64_t seconds = facts->duration_ms / 1000;
    start_line(out, screen, 0);
    fprintf(out, "jtally top: process %" PRIu64 ", counted for %" PRIu64 ":%02u:%02u  ", facts->pid, seconds / 3600,
            (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60));
    write_name(out, facts->command ? facts->command : "", 0, 0);
    start_line(out, screen, 1);
    write_sums(out, rates);
    start_line(out, screen, 2);
    write_help(out, screen);
}

static const char *mark_of(const struct screen *screen, enum rates_column column) {
    bool falling = screen->reversed == (column == RATES_NAME);
    return column != screen->sorted_by ? " " : falling ? LARGEST_FIRST : SMALLEST_FIRST;
}

static void write_heading(FILE *out, const struct screen *screen, const struct rates *rates) {
    start_line(out, screen, 3);
    fprintf(out, "%s%*s", screen->interactive ? "\033[7m" : "", SHARE_WIDTH, "%");
    for (enum rates_column column = 0; column < RATES_NAME; column++) {
        if (rates_measure(rates, column))
            fprintf(out, "%*s%s", column_width(rates, column), column_title(rates, column).text,
                    mark_of(screen, column));
    }
    fputs(mark_of(screen, RATES_NAME), out);
    write_names(out, screen, names_room(screen, rates), (struct place){"LOCATION", 0}, "TYPE");
    fputs(screen->interactive ? "\033[m" : "", out);
}

void screen_draw(FILE *out, const struct screen *screen, const struct snapshot_facts *facts,
                 const struct rates *rates) {
    enum rates_column shared = screen->sorted_by == RATES_NAME ? RATES_FIRST_RATE : screen->sorted_by;
    fputs(screen->interactive ? "\033[H" : "", out);
    write_summary(out, screen, facts, rates);
    write_heading(out, screen, rates);
    size_t index = screen->first_row;
    for (int line = SCREEN_HEADER_LINES; line < screen->rows && (screen->interactive || index < rates->count);
         line++, index++) {
        start_line(out, screen, line);
        if (index >= rates->count)
            continue;
        const struct rate *rate = &rates->rows[index];
        double whole = rates->sum.figures[shared];
        fprintf(out, "%*.1f", SHARE_WIDTH, whole > 0 ? 100 * rate->figures[shared] / whole : 0);
        for (enum rates_column column = 0; column < RATES_NAME; column++) {
            if (rates_measure(rates, column))
                fprintf(out, "%*s ", column_width(rates, column), figure(rates, rate, column).text);
        }
        fputc(rate->estimated ? '~' : ' ', out);
        write_names(out, screen, names_room(screen, rates), rate->location, rate->type);
    }
    fputs(screen->interactive ? "" : "\n\n", out);
}
