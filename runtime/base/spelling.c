#include "runtime/base/spelling.h"

#include "runtime/base/units.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

struct spelt spell_number(uint64_t value) {
    char reversed[32];
    size_t length = 0;
    do {
        if (length % 4 == 3)
            reversed[length++] = ',';
        reversed[length++] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    struct spelt spelt = {{0}};
    for (size_t i = 0; i < length; i++)
        spelt.text[i] = reversed[length - 1 - i];
    return spelt;
}

struct spelt spell_share(uint64_t value, uint64_t total) {
    struct spelt spelt = spell_number(value);
    if (value && total) {
        uint64_t hundredths = (uint64_t)((unsigned __int128)value * 10000 / total);
        size_t used = strlen(spelt.text);
        snprintf(spelt.text + used, sizeof spelt.text - used, " (%" PRIu64 ".%02u%%)", hundredths / 100,
                 (unsigned)(hundredths % 100));
    }
    return spelt;
}

struct spelt spell_duration(uint64_t nanoseconds) {
    const char *unit = nanoseconds < UNITS_MILLISECOND ? "us" : nanoseconds < UNITS_SECOND ? "ms" : "s";
    double time = (double)nanoseconds / (*unit == 'u' ? 1e3 : *unit == 'm' ? 1e6 : 1e9);
    struct spelt spelt;
    snprintf(spelt.text, sizeof spelt.text, "%.*f %s", time < 9.995 ? 2 : time < 99.95 ? 1 : 0, time, unit);
    return spelt;
}

struct spelt spell_stamp(uint64_t ms) {
    time_t seconds = (time_t)(ms / 1000);
    struct tm local = {0};
    localtime_r(&seconds, &local);
    char clock[32];
    char zone[16];
    strftime(clock, sizeof clock, "%Y-%m-%dT%H:%M:%S", &local);
    strftime(zone, sizeof zone, "%z", &local);
    struct spelt spelt;
    snprintf(spelt.text, sizeof spelt.text, "%s.%03u%s", clock, (unsigned)(ms % 1000), zone);
    return spelt;
}

// The length of the character at `at` if it would move a terminal's cursor or split a line, and otherwise 0.
static size_t unsafe_length(const unsigned char *at, const char *also, unsigned *code) {
    *code = at[0];
    if (at[0] < 0x80)
        return at[0] < 0x20 || at[0] == 0x7f || (*also && strchr(also, at[0]));
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) {
        *code = at[1];
        return 2;
    }
    if (at[0] == 0xe2 && at[1] && at[2]) {
        *code = 0x2000U | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
        return (*code >= 0x2028 && *code <= 0x202e) || (*code >= 0x2066 && *code <= 0x2069) ? 3 : 0;
    }
    return 0;
}

void spell_name(FILE *out, const char *name, const char *also) {
    const char *pending = name;
    while (*name) {
        unsigned code;
        size_t length = unsafe_length((const unsigned char *)name, also, &code);
        if (length) {
            fwrite(pending, 1, (size_t)(name - pending), out);
            fprintf(out, "\\u%04x", code);
            pending = name + length;
        }
        name += length ? length : 1;
    }
    fputs(pending, out);
}

static ssize_t write_in_quotes(void *out, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '"' || bytes[i] == '\\')
            fputc('\\', out);
        fputc(bytes[i], out);
    }
    return (ssize_t)size;
}

void spell_quoted_name(FILE *out, const char *name, const char *also) {
    FILE *quoting = fopencookie(out, "w", (cookie_io_functions_t){.write = write_in_quotes});
    fputc('"', out);
    if (quoting) {
        spell_name(quoting, name, also);
        fclose(quoting);
    }
    fputc('"', out);
}
