#include "tools/text/scan.h"

#include "runtime/base/units.h"
#include "runtime/formats/text.h"

#include <stdlib.h>

#define DIGITS "0123456789"
#define ESCAPE_LENGTH 6

bool scan_words(char **at, const char *words) {
    size_t length = strlen(words);
    if (strncmp(*at, words, length) != 0)
        return false;
    *at += length;
    return true;
}

bool scan_number(char **at, uint64_t *value) {
    char *end = *at + strspn(*at, DIGITS ",");
    char next = *end;
    *end = '\0';
    bool valid = units_parse_count(*at, value);
    *end = next;
    *at = end;
    if (scan_words(&end, " (")) {
        end += strspn(end, DIGITS ".");
        if (scan_words(&end, "%)"))
            *at = end;
    }
    return valid;
}

bool scan_totals(char **at, struct totals *totals, bool *has_bytes) {
    *totals = (struct totals){0};
    if (!scan_number(at, &totals->objects))
        return false;
    if ((*has_bytes = scan_words(at, " bytes in "))) {
        totals->bytes = totals->objects;
        if (!scan_number(at, &totals->objects))
            return false;
    }
    return scan_words(at, " objects");
}

static bool cut_suffix(char *text, const char *suffix) {
    size_t length = strlen(text);
    bool found = length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
    if (found)
        text[length - strlen(suffix)] = '\0';
    return found;
}

static bool cut_histogram(char *line, struct scanned_row *row) {
    row->buckets = 0;
    if (!cut_suffix(line, "]"))
        return true;
    char *start = strrchr(line, '[');
    char *at = start;
    if (!start || start == line || !scan_words(&at, "[histogram:"))
        return false;
    while (row->buckets < SNAPSHOT_MAX_BUCKETS && scan_words(&at, " ")) {
        if (!scan_number(&at, &row->histogram[row->buckets++]))
            return false;
    }
    start[-1] = '\0';
    return !*at;
}

// Works from the right, since a name can hold anything.
bool scan_row(char *line, char separator, struct scanned_row *row) {
    row->depth = strspn(line, "\t");
    row->name = line + row->depth;
    row->estimated = cut_suffix(row->name, TEXT_ESTIMATED) || cut_suffix(row->name, TEXT_PARTLY_ESTIMATED) ||
                     cut_suffix(row->name, TEXT_EXACT_BYTES);
    row->eliminated = cut_suffix(row->name, "; possibly eliminated");
    char *at = cut_histogram(row->name, row) ? strrchr(row->name, separator) : NULL;
    if (!at)
        return false;
    *at++ = '\0';
    bool has_bytes;
    uint64_t average;
    if (!scan_words(&at, " ") || !scan_totals(&at, &row->totals, &has_bytes) ||
        (scan_words(&at, " (avg size ") && !(scan_number(&at, &average) && scan_words(&at, " bytes)"))) || *at)
        return false;
    if (separator != ':')
        cut_suffix(row->name, " ");
    at = row->name;
    row->summary = scan_words(&at, "... ") && scan_number(&at, &average) && strcmp(at, TEXT_SUMMARY) == 0;
    scan_unescape(row->name);
    return true;
}

static bool read_escape(const char *at, unsigned *unit) {
    char digits[5] = "";
    if (at[0] != '\\' || at[1] != 'u' || strnlen(at, ESCAPE_LENGTH) < ESCAPE_LENGTH)
        return false;
    memcpy(digits, at + 2, 4);
    *unit = (unsigned)strtoul(digits, NULL, 16);
    return strspn(digits, DIGITS "abcdef") == 4 && *unit;
}

static char *put_utf8(char *out, unsigned code) {
    static const unsigned lead[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(lead[following] | code >> 6 * following);
    while (following--)
        *out++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return out;
}

char *scan_unescape(char *text) {
    char *out = text;
    for (const char *at = text; *at;) {
        unsigned code;
        unsigned low;
        if (!read_escape(at, &code)) {
            *out++ = *at++;
            continue;
        }
        at += ESCAPE_LENGTH;
        if ((code & 0xfc00) == 0xd800 && read_escape(at, &low) && (low & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            at += ESCAPE_LENGTH;
        }
        out = put_utf8(out, code);
    }
    *out = '\0';
    return text;
}

struct place scan_place(char *name, bool *cloned) {
    *cloned |= cut_suffix(name, ";via-clone");
    char *colon = strrchr(name, ':');
    uint64_t line;
    if (!colon || !units_parse_count(colon + 1, &line) || line >= UINT32_MAX)
        return (struct place){name, 0};
    *colon = '\0';
    return (struct place){name, (uint32_t)line};
}
