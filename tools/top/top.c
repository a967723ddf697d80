// jtally top.
#include "runtime/base/channel.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/formats/profile.h"
#include "tools/analysis/chosen_measure.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/jvm/remote.h"
#include "tools/top/screen.h"
#include "tools/top/terminal.h"

#include <locale.h>
#include <poll.h>
#include <strings.h>
#include <unistd.h>

#define BATCH_ROWS 50
#define DELETE_KEY 0x7f

struct watch {
    struct target target;
    struct snapshot *earlier;
    struct snapshot *later;
    struct screen screen;
    const char *by;       // the measure that was asked for, or NULL
    size_t measure_steps; // how often the user has moved on to the next one
    bool sort_chosen;
    bool one_measure; // the screen has no columns for a second
    int delay_ms;
};

static int64_t now_ms(void) {
    return (int64_t)(clock_ns(CLOCK_MONOTONIC) / UNITS_MILLISECOND);
}

static bool refresh(struct watch *watch, struct problem *problem) {
    struct reply reply = {0};
    if (!remote_ask(&watch->target, CHANNEL_BRIEF_PROFILE "\n", &reply, problem))
        return false;
    struct snapshot *newest = profile_parse(reply.text, reply.size, problem);
    free(reply.text);
    if (!newest)
        return false;
    snapshot_free(watch->earlier);
    watch->earlier = watch->later;
    watch->later = newest;
    return true;
}

// Paired measures are shown together, so they are one step.
static struct measured next_measure(const struct snapshot *snapshot, struct measured measured) {
    if (!measured.table->paired && measured.index + 1 < measured.table->measure_count)
        return (struct measured){measured.table, measured.index + 1};
    const struct measure_table *table = measured_next_table(snapshot, measured.table);
    table = table ? table : measured_next_table(snapshot, NULL);
    return table ? measured_main(table) : measured;
}

static struct measured shown_measure(const struct watch *watch) {
    struct measured measured = chosen_measure_in(watch->later, watch->by, "the JVM's profile");
    for (size_t i = 0; i < watch->measure_steps; i++)
        measured = next_measure(watch->later, measured);
    return measured;
}

static void draw(struct watch *watch) {
    struct screen *screen = &watch->screen;
    struct rates_request request = {shown_measure(watch), screen->view, screen->filter};
    struct rates rates = rates_between(watch->earlier, watch->later, &request);
    // The level of a gauge says more than its change since a moment ago.
    if (!watch->sort_chosen) {
        bool by_objects = watch->by && strcasecmp(watch->by, "objects") == 0;
        screen->sorted_by = rates.measures[0]->kind == MEASURE_GAUGE ? RATES_FIRST_TOTAL
                            : by_objects                             ? RATES_SECOND_RATE
                                                                     : RATES_FIRST_RATE;
    }
    if (screen->sorted_by != RATES_NAME && !rates_measure(&rates, screen->sorted_by))
        screen->sorted_by--;
    watch->one_measure = !rates.measures[1];
    rates_sort(&rates, screen->sorted_by, screen->reversed);
    if (screen->interactive)
        terminal_size(&screen->columns, &screen->rows);
    if (screen->first_row >= rates.count)
        screen->first_row = rates.count ? rates.count - 1 : 0;
    screen_draw(stdout, screen, &watch->later->facts, &rates);
    cli_close_output();
    free(rates.rows);
}

static void scroll(struct screen *screen, int rows) {
    screen->first_row = rows < 0 && (size_t)-rows > screen->first_row ? 0 : screen->first_row + (size_t)rows;
}

static void start_filter(struct screen *screen) {
    screen->filter[0] = '\0';
    screen->typing_filter = true;
}

static void type_filter(struct screen *screen, int key) {
    size_t length = strlen(screen->filter);
    if (key == '\n' || key == '\r') {
        screen->typing_filter = false;
    } else if (key == '\b' || key == DELETE_KEY) {
        // A character can take several bytes, of which all but the first start with the bits 10.
        while (length && (screen->filter[--length] & 0xc0) == 0x80)
            continue;
        screen->filter[length] = '\0';
    } else if (key >= ' ' && key < TERMINAL_TIMEOUT && length + 1 < sizeof screen->filter) {
        screen->filter[length] = (char)key;
        screen->filter[length + 1] = '\0';
    }
    screen->first_row = 0;
}

static void move_sort(struct watch *watch, unsigned step) {
    enum rates_column *column = &watch->screen.sorted_by;
    do
        *column = (*column + step) % RATES_COLUMNS;
    while (watch->one_measure && (*column == RATES_SECOND_RATE || *column == RATES_SECOND_TOTAL));
}

static void obey(struct watch *watch, int key) {
    struct screen *screen = &watch->screen;
    enum rates_column sorted_before = screen->sorted_by;
    static const char sort_keys[] = "botOn"; // by enum rates_column
    int page = screen->rows > SCREEN_HEADER_LINES ? screen->rows - SCREEN_HEADER_LINES : 1;
    const char *sort_key = key > 0 && key < TERMINAL_TIMEOUT ? strchr(sort_keys, key) : NULL;
    if (sort_key)
        screen->sorted_by = (enum rates_column)(sort_key - sort_keys);
    else if (key == '>' || key == TERMINAL_RIGHT)
        move_sort(watch, 1);
    else if (key == '<' || key == TERMINAL_LEFT)
        move_sort(watch, RATES_COLUMNS - 1);
    else if (key == 'm')
        watch->measure_steps++;
    else if (key == '/')
        start_filter(screen);
    else if (key == 'r' || key == 'R')
        screen->reversed = !screen->reversed;
    else if (key == 'v' || key == '\t')
        screen->view = (screen->view + 1) % RATES_VIEWS;
    else if (key == TERMINAL_UP || key == TERMINAL_DOWN)
        scroll(screen, key == TERMINAL_UP ? -1 : 1);
    else if (key == TERMINAL_PAGE_UP || key == TERMINAL_PAGE_DOWN)
        scroll(screen, key == TERMINAL_PAGE_UP ? -page : page);
    else if (key == TERMINAL_HOME)
        screen->first_row = 0;
    watch->sort_chosen |= screen->sorted_by != sorted_before;
}

// Until the next refresh is due. False when the user quits.
static bool wait_for_turn(struct watch *watch) {
    if (!watch->screen.interactive) {
        poll(NULL, 0, watch->delay_ms);
        return true;
    }
    for (int64_t due = now_ms() + watch->delay_ms, left; (left = due - now_ms()) > 0;) {
        int key = terminal_await_key((int)left);
        bool typing = watch->screen.typing_filter;
        if (key == TERMINAL_CLOSED || (!typing && (key == 'q' || key == 'Q')))
            return false;
        if (key == TERMINAL_TIMEOUT || (!typing && (key == ' ' || key == '\n')))
            break;
        if (typing)
            type_filter(&watch->screen, key);
        else
            obey(watch, key);
        draw(watch);
    }
    return true;
}

// A bare number is seconds, as in top.
static int read_delay(const char *text) {
    char with_unit[64];
    uint64_t nanoseconds;
    snprintf(with_unit, sizeof with_unit, "%s%s", text, text[strspn(text, "0123456789.")] ? "" : "s");
    if (!units_parse_duration(with_unit, &nanoseconds) || nanoseconds < 10 * UNITS_MILLISECOND ||
        nanoseconds > 3600 * UNITS_SECOND)
        cli_fail("--delay takes a time from 10ms to 1h, not '%s'", text);
    return (int)(nanoseconds / UNITS_MILLISECOND);
}

static enum rates_column read_sort(const char *text) {
    static const char *const names[] = {"byte-rate", "object-rate", "bytes", "objects", "name", "rate", "total", NULL};
    static const enum rates_column columns[] = {RATES_FIRST_RATE,   RATES_SECOND_RATE, RATES_FIRST_TOTAL,
                                                RATES_SECOND_TOTAL, RATES_NAME,        RATES_FIRST_RATE,
                                                RATES_FIRST_TOTAL};
    return columns[cli_choice("--sort", text, names)];
}

static struct watch read_arguments(int argc, char **argv, uint64_t *frames) {
    const char *delay = "1s";
    const char *count = NULL;
    const char *by = NULL;
    const char *view = NULL;
    const char *filter = "";
    const char *sort = NULL;
    const char *batch = NULL;
    const struct cli_flag flags[] = {
        {"delay", 'd', "TIME", "between updates (1s)", &delay},
        {"count", 'n', "N", "end after N updates", &count},
        {"by", 0, "MEASURE", "bytes and objects (the default), or another measure; also takes a VIEW", &by},
        {"view", 0, "VIEW", "both (the default), location or type", &view},
        {"filter", 0, "REGEX", "only the locations and types that match", &filter},
        {"sort", 0, "COLUMN", "byte-rate, object-rate, bytes, objects or name; for any measure, rate or total", &sort},
        {"batch", 'b', NULL, "print plain tables, as when there is no terminal", &batch},
        {0},
    };
    const struct cli_usage usage = {
        .synopsis = "top PID [FLAGS]",
        .description =
            "Shows a profiled JVM's allocation rates, live. Keys: q quits; v changes the view; b, o, t and n sort by\n"
            "bytes a second, objects a second, total bytes and name; < and > move the sort column; r reverses;\n"
            "/ filters; m changes the measure; the arrow and page keys scroll; space updates now.",
        .flags = flags,
        .min_operands = 1,
        .max_operands = 1,
    };
    const char *pid = cli_parse(argc, argv, &usage).items[0];
    if (count && (!units_parse_count(count, frames) || !*frames))
        cli_fail("--count takes a number from 1 up, not '%s'", count);
    struct watch watch = {.delay_ms = read_delay(delay), .screen.rows = SCREEN_HEADER_LINES + BATCH_ROWS};
    static const char *const views[] = {"both", "location", "type", NULL};
    watch.by = by;
    for (size_t i = 0; by && !view && views[i]; i++) {
        if (strcasecmp(by, views[i]) == 0) {
            view = by;
            watch.by = NULL;
        }
    }
    watch.screen.view = (enum rates_view)cli_choice("--view", view, views);
    watch.screen.sorted_by = read_sort(sort);
    watch.sort_chosen = sort != NULL;
    if (snprintf(watch.screen.filter, sizeof watch.screen.filter, "%s", filter) >= SCREEN_FILTER_SIZE)
        cli_fail("--filter is over the limit of %d bytes", SCREEN_FILTER_SIZE - 1);
    watch.screen.interactive = !batch && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    watch.target = remote_find(pid);
    return watch;
}

int top_main(int argc, char **argv) {
    uint64_t frames = UINT64_MAX;
    struct watch watch = read_arguments(argc, argv, &frames);
    struct problem problem;
    if (!refresh(&watch, &problem))
        cli_fail("%s", problem.text);
    shown_measure(&watch); // a wrong name is refused before the screen is taken
    setlocale(LC_CTYPE, "");
    // One write for each update keeps the screen from flickering.
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    if (watch.screen.interactive)
        terminal_enter();
    bool answering = true;
    do
        draw(&watch);
    while (--frames && wait_for_turn(&watch) && (answering = refresh(&watch, &problem)));
    terminal_leave();
    if (!answering)
        cli_warn("%s", process_is_hotspot(watch.target.pid) ? problem.text : "the JVM has ended");
    snapshot_free(watch.earlier);
    snapshot_free(watch.later);
    return !answering && process_is_suspended(watch.target.pid) ? CLI_BAD_INPUT : CLI_OK;
}
