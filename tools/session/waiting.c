#include "tools/session/waiting.h"

#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "tools/base/cli.h"
#include "tools/base/interrupts.h"
#include "tools/findings/base/words.h"

#include <inttypes.h>
#include <unistd.h>

#define TURN (50 * UNITS_MILLISECOND)
#define BAR_WIDTH 30
#define CLEAR_LINE "\r\033[K"

static void draw_bar(const struct waiting *wait, uint64_t elapsed) {
    fprintf(stderr, CLEAR_LINE "%s ", wait->activity);
    if (wait->limit) {
        int filled = (int)((double)elapsed / (double)wait->limit * BAR_WIDTH);
        fprintf(stderr, "[%-*.*s] ", BAR_WIDTH, filled, "##############################");
    }
    fprintf(stderr, "%" PRIu64 " s", elapsed / UNITS_SECOND);
    if (wait->limit)
        fprintf(stderr, " of %s", words_duration(wait->limit).text);
    fputs("; Ctrl-C ends it", stderr);
}

static void announce(const struct waiting *wait) {
    if (wait->limit)
        cli_warn("%s for %s; Ctrl-C ends it", wait->activity, words_duration(wait->limit).text);
    else
        cli_warn("%s until the program ends, or until Ctrl-C", wait->activity);
}

static enum waiting_end take_turns(const struct waiting *wait, bool with_bar) {
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    for (uint64_t elapsed = 0; !wait->limit || elapsed < wait->limit; elapsed = clock_ns(CLOCK_MONOTONIC) - start) {
        if (with_bar)
            draw_bar(wait, elapsed);
        uint64_t sleep = wait->limit && wait->limit - elapsed < TURN ? wait->limit - elapsed : TURN;
        if (interrupts_await(sleep)) {
            interrupts_acknowledge();
            return WAITING_INTERRUPTED;
        }
        if (wait->has_ended(wait->context))
            return WAITING_PROGRAM_ENDED;
    }
    return WAITING_TIME_UP;
}

enum waiting_end waiting_for(const struct waiting *wait) {
    // A job in the background would draw over the user's prompt.
    bool with_bar = wait->activity && tcgetpgrp(STDERR_FILENO) == getpgrp();
    if (wait->activity && !with_bar)
        announce(wait);
    enum waiting_end end = take_turns(wait, with_bar);
    if (with_bar)
        fputs(CLEAR_LINE, stderr);
    return end;
}

uint64_t waiting_parse_time(const char *flag, const char *text) {
    uint64_t nanoseconds = 0;
    if (text && !units_parse_duration(text, &nanoseconds))
        cli_fail("%s takes a time such as 500ms, 30s or 2m, not '%s'", flag, text);
    // Elsewhere a bare number is milliseconds, but nobody who types `--duration 30` means that.
    if (nanoseconds && !text[strspn(text, " 0123456789.")])
        cli_fail("%s needs a unit, such as %ss", flag, text + strspn(text, " "));
    return nanoseconds;
}
