// jtally top.
#include "runtime/base/channel.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/formats/profile.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/jvm/remote.h"
#include "tools/top/screen.h"
#include "tools/top/terminal.h"

#include <locale.h>
#include <poll.h>
#include <unistd.h>

#define BATCH_ROWS 50

struct watch {
    struct target target;
    struct snapshot *earlier;
    struct snapshot *later;
    struct screen screen;
    int delay_ms;
};

static int64_t now_ms(void) {
    return (int64_t)(clock_ns(CLOCK_MONOTONIC) / UNITS_MILLISECOND);
}

static bool refresh(struct watch *watch, struct problem *problem) {
    struct reply reply = {0};
    if (!remote_ask(&watch->target, CHANNEL_PROFILE "\n", &reply, problem))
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

static void draw(struct watch *watch) {
    struct screen *screen = &watch->screen;
    struct rates rates = rates_between(watch->earlier, watch->later, screen->view);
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

static void obey(struct screen *screen, int key) {
    static const char sort_keys[] = "botOn"; // by enum rates_column
    int page = screen->rows > SCREEN_HEADER_LINES ? screen->rows - SCREEN_HEADER_LINES : 1;
    const char *sort_key = key > 0 && key < TERMINAL_TIMEOUT ? strchr(sort_keys, key) : NULL;
    if (sort_key)
        screen->sorted_by = (enum rates_column)(sort_key - sort_keys);
    else if (key == '>' || key == TERMINAL_RIGHT)
        screen->sorted_by = (screen->sorted_by + 1) % RATES_COLUMNS;
    else if (key == '<' || key == TERMINAL_LEFT)
        screen->sorted_by = (screen->sorted_by + RATES_COLUMNS - 1) % RATES_COLUMNS;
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
}

// Until the next refresh is due. False when the user quits.
static bool wait_for_turn(struct watch *watch) {
    if (!watch->screen.interactive) {
        poll(NULL, 0, watch->delay_ms);
        return true;
    }
    for (int64_t due = now_ms() + watch->delay_ms, left; (left = due - now_ms()) > 0;) {
        int key = terminal_await_key((int)left);
        if (key == 'q' || key == 'Q' || key == TERMINAL_CLOSED)
            return false;
        if (key == TERMINAL_TIMEOUT || key == ' ' || key == '\n')
            break;
        obey(&watch->screen, key);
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

static struct watch read_arguments(int argc, char **argv, uint64_t *frames) {
    const char *delay = "1s";
    const char *count = NULL;
    const char *view = NULL;
    const char *sort = NULL;
    const char *batch = NULL;
    const struct cli_flag flags[] = {
        {"delay", 'd', "TIME", "between updates (1s)", &delay},
        {"count", 'n', "N", "end after N updates", &count},
        {"by", 0, "VIEW", "both (the default), location or type", &view},
        {"sort", 0, "COLUMN", "byte-rate (the default), object-rate, bytes, objects or name", &sort},
        {"batch", 'b', NULL, "print plain tables, as when there is no terminal", &batch},
        {0},
    };
    const struct cli_usage usage = {
        .synopsis = "top PID [FLAGS]",
        .description =
            "Shows a profiled JVM's allocation rates, live. Keys: q quits; v changes the view; b, o, t and n sort by\n"
            "bytes a second, objects a second, total bytes and name; < and > move the sort column; r reverses;\n"
            "the arrow and page keys scroll; space updates now.",
        .flags = flags,
        .min_operands = 1,
        .max_operands = 1,
    };
    const char *pid = cli_parse(argc, argv, &usage).items[0];
    if (count && (!units_parse_count(count, frames) || !*frames))
        cli_fail("--count takes a number from 1 up, not '%s'", count);
    struct watch watch = {.delay_ms = read_delay(delay), .screen.rows = SCREEN_HEADER_LINES + BATCH_ROWS};
    watch.screen.view = (enum rates_view)cli_choice("--by", view, (const char *[]){"both", "location", "type", NULL});
    watch.screen.sorted_by = (enum rates_column)cli_choice(
        "--sort", sort, (const char *[]){"byte-rate", "object-rate", "bytes", "objects", "name", NULL});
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
    return CLI_OK;
}
