#include "tools/top/terminal.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

// The alternate screen, a hidden cursor and no line wrapping.
#define TAKE_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define RETURN_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define SEQUENCE_MS 20

static struct termios original;
static volatile sig_atomic_t entered;

static void take_screen(void) {
    struct termios raw = original;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    entered = 1;
    (void)!write(STDOUT_FILENO, TAKE_SCREEN, sizeof TAKE_SCREEN - 1);
}

void terminal_leave(void) {
    if (!entered)
        return;
    entered = 0;
    (void)!write(STDOUT_FILENO, RETURN_SCREEN, sizeof RETURN_SCREEN - 1);
    tcsetattr(STDIN_FILENO, TCSANOW, &original);
}

// Quitting is immediate, even while the JVM is not answering.
static void on_signal(int number) {
    if (number == SIGWINCH)
        return;
    terminal_leave();
    if (number != SIGTSTP)
        _exit(0);
    raise(SIGSTOP);
    take_screen();
}

void terminal_enter(void) {
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};
    tcgetattr(STDIN_FILENO, &original);
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        sigaction(handled[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    // Held until the next wait, so that a resize during drawing is not missed.
    sigset_t resize;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    sigprocmask(SIG_BLOCK, &resize, NULL);
    atexit(terminal_leave);
    take_screen();
}

void terminal_size(int *columns, int *rows) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    *columns = size.ws_col ? size.ws_col : 80;
    *rows = size.ws_row ? size.ws_row : 24;
}

static int await_byte(int milliseconds) {
    sigset_t none;
    sigemptyset(&none);
    struct timespec limit = {.tv_sec = milliseconds / 1000, .tv_nsec = milliseconds % 1000 * 1000000L};
    int ready = ppoll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, &limit, &none);
    if (ready <= 0)
        return ready ? TERMINAL_REDRAW : TERMINAL_TIMEOUT;
    unsigned char byte;
    return read(STDIN_FILENO, &byte, 1) == 1 ? byte : TERMINAL_CLOSED;
}

int terminal_await_key(int milliseconds) {
    static const char marks[] = "ABDC56H1";
    static const int keys[] = {TERMINAL_UP,      TERMINAL_DOWN,      TERMINAL_LEFT, TERMINAL_RIGHT,
                               TERMINAL_PAGE_UP, TERMINAL_PAGE_DOWN, TERMINAL_HOME, TERMINAL_HOME};
    int key = await_byte(milliseconds);
    if (key != '\033')
        return key;
    // ESC, then [ or O, then digits and semicolons up to a final character. Its first character names the key.
    await_byte(SEQUENCE_MS);
    int mark = await_byte(SEQUENCE_MS);
    for (int next = mark; next >= '0' && next <= ';';)
        next = await_byte(SEQUENCE_MS);
    const char *known = mark > 0 && mark < TERMINAL_TIMEOUT ? strchr(marks, mark) : NULL;
    return known ? keys[known - marks] : TERMINAL_REDRAW;
}
