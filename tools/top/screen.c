#include "tools/top/screen.h"

#include "runtime/base/spelling.h"
#include "tools/base/cli.h"

#include <inttypes.h>
#include <wchar.h>

#define FIGURE_WIDTH 8
#define SHARE_WIDTH 6
#define FIGURES_WIDTH (RATES_NAME * (FIGURE_WIDTH + 1) + SHARE_WIDTH + 1)
#define KEYS "q quit  v view  sort: b bytes/s  o objects/s  t total  n name  < >  r reverse"

static struct spelt abbreviate(double value, bool bytes) {
    const char *units = " kMGTPE";
    double step = bytes ? 1024 : 1000;
    struct spelt spelt;
    for (; value >= 999.95 && units[1]; units++)
        value /= step;
    if (*units == ' ')
        snprintf(spelt.text, sizeof spelt.text, "%.0f", value);
    else
        snprintf(spelt.text, sizeof spelt.text, "%.1f%c", value, *units);
    return spelt;
}

static struct spelt figure(const struct rate *rate, enum rates_column column) {
    return abbreviate(rate->figures[column], column == RATES_BYTE_RATE || column == RATES_BYTES);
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

static void write_names(FILE *out, const struct screen *screen, struct place location, const char *type) {
    int room = !screen->interactive                   ? 0
               : screen->columns > FIGURES_WIDTH + 12 ? screen->columns - FIGURES_WIDTH - 1
                                                      : 11;
    int location_room = screen->view == RATES_BY_BOTH ? room * 3 / 5 : room;
    if (screen->view != RATES_BY_TYPE)
        write_name(out, location.method ? location.method : SNAPSHOT_UNKNOWN, location.line, location_room);
    if (screen->view == RATES_BY_BOTH)
        fputs("  ", out);
    if (screen->view != RATES_BY_LOCATION)
        write_name(out, type, 0, room && screen->view == RATES_BY_BOTH ? room - location_room - 2 : room);
}

// Erasing comes first, since at the right margin it would take the last character with it.
static void start_line(FILE *out, const struct screen *screen, int line) {
    if (line)
        fputc('\n', out);
    if (screen->interactive)
        fputs("\033[K", out);
}

static void write_summary(FILE *out, const struct screen *screen, const struct snapshot_facts *facts,
                          const struct rate *sum) {
    uint64_t seconds = facts->duration_ms / 1000;
    start_line(out, screen, 0);
    fprintf(out, "jtally top: process %" PRIu64 ", counted for %" PRIu64 ":%02u:%02u  ", facts->pid, seconds / 3600,
            (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60));
    write_name(out, facts->command ? facts->command : "", 0, 0);
    start_line(out, screen, 1);
    fprintf(out, "Now %s bytes/s in %s objects/s; so far %s bytes in %s objects", figure(sum, RATES_BYTE_RATE).text,
            figure(sum, RATES_OBJECT_RATE).text, figure(sum, RATES_BYTES).text, figure(sum, RATES_OBJECTS).text);
    start_line(out, screen, 2);
    fputs(screen->interactive ? KEYS : "", out);
}

static void write_heading(FILE *out, const struct screen *screen) {
    static const char *const titles[] = {"BYTES/s", "OBJ/s", "BYTES", "OBJECTS"};
    char mark = screen->reversed ? '^' : 'v';
    start_line(out, screen, 3);
    fprintf(out, "%s%*s", screen->interactive ? "\033[7m" : "", SHARE_WIDTH, "%");
    for (enum rates_column column = 0; column < RATES_NAME; column++)
        fprintf(out, "%*s%c", FIGURE_WIDTH, titles[column], column == screen->sorted_by ? mark : ' ');
    fputc(screen->sorted_by == RATES_NAME ? mark : ' ', out);
    write_names(out, screen, (struct place){"LOCATION", 0}, "TYPE");
    fputs(screen->interactive ? "\033[m" : "", out);
}

void screen_draw(FILE *out, const struct screen *screen, const struct snapshot_facts *facts,
                 const struct rates *rates) {
    enum rates_column shared = screen->sorted_by == RATES_NAME ? RATES_BYTE_RATE : screen->sorted_by;
    fputs(screen->interactive ? "\033[H" : "", out);
    write_summary(out, screen, facts, &rates->sum);
    write_heading(out, screen);
    size_t index = screen->first_row;
    for (int line = SCREEN_HEADER_LINES; line < screen->rows && (screen->interactive || index < rates->count);
         line++, index++) {
        start_line(out, screen, line);
        if (index >= rates->count)
            continue;
        const struct rate *rate = &rates->rows[index];
        double whole = rates->sum.figures[shared];
        fprintf(out, "%*.1f", SHARE_WIDTH, whole > 0 ? 100 * rate->figures[shared] / whole : 0);
        for (enum rates_column column = 0; column < RATES_NAME; column++)
            fprintf(out, "%*s ", FIGURE_WIDTH, figure(rate, column).text);
        fputc(' ', out);
        write_names(out, screen, rate->location, rate->type);
    }
    fputs(screen->interactive ? "" : "\n\n", out);
}
