// The whole screen and single key presses. However the command ends or is suspended, the terminal is put back.
#ifndef JTALLY_TOOLS_TOP_TERMINAL_H
#define JTALLY_TOOLS_TOP_TERMINAL_H

enum terminal_key {
    TERMINAL_TIMEOUT = 256,
    TERMINAL_REDRAW, // the window was resized, or the command resumed
    TERMINAL_CLOSED,
    TERMINAL_UP,
    TERMINAL_DOWN,
    TERMINAL_LEFT,
    TERMINAL_RIGHT,
    TERMINAL_PAGE_UP,
    TERMINAL_PAGE_DOWN,
    TERMINAL_HOME,
};

void terminal_enter(void);
void terminal_leave(void);
void terminal_size(int *columns, int *rows);

// A character, or a terminal_key.
int terminal_await_key(int milliseconds);

#endif
