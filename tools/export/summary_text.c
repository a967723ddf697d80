#include "tools/export/summary_text.h"

#include "runtime/base/spelling.h"
#include "runtime/model/grouping.h"
#include "tools/base/cli.h"

#include <stdlib.h>
#include <string.h>

// How much of `text` fits in `room` columns, ending at a word where it can.
static size_t fitting_length(const char *text, size_t room) {
    if (strlen(text) <= room)
        return strlen(text);
    const char *space = memrchr(text + room / 2, ' ', room - room / 2);
    size_t length = space ? (size_t)(space - text) : room;
    while (length && (text[length] & 0xC0) == 0x80) // not within a UTF-8 character
        length--;
    return length;
}

void summary_text_write(FILE *out, const char *label, const char *text, int lines) {
    fputs(label, out);
    do {
        char *part = strndup(text, fitting_length(text, SUMMARY_WIDTH - strlen(label) - strlen("...")));
        cli_need_memory(part != NULL);
        spell_name(out, part, "");
        text += strlen(part);
        text += *text == ' ';
        free(part);
        if (*text && --lines)
            fprintf(out, "\n%*s", (int)strlen(label), "");
    } while (*text && lines);
    fputs(*text ? "...\n" : "\n", out);
}

void summary_text_write_place(FILE *out, struct place place) {
    spell_name(out, place.method, "");
    fputs(grouping_suffix((struct label){.line = place.line}).text, out);
}
