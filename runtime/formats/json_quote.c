#include "runtime/formats/json_quote.h"

#include <errno.h>

bool json_quote(FILE *out, json_object *scratch, const char *text) {
    int cause = errno; // of an earlier failed write, for the caller
    // When its buffer cannot grow, json-c returns part of the text, and only errno tells.
    errno = 0;
    // json-c 0.16 leaks a reused string's buffer when it is set to "".
    const char *quoted = !*text ? "\"\""
                         : json_object_set_string(scratch, text)
                             ? json_object_to_json_string_ext(scratch, JSON_C_TO_STRING_NOSLASHESCAPE)
                             : NULL;
    bool whole = quoted && errno != ENOMEM;
    errno = errno ? errno : cause;
    fputs(whole ? quoted : "", out);
    return whole;
}
