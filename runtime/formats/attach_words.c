#include "runtime/formats/attach_words.h"

#include "runtime/base/spelling.h"

struct attach_words attach_words(uint64_t whole_ms, uint64_t pause_ms) {
    struct attach_words words = {"to a running JVM"};
    if (whole_ms)
        (void)snprintf(words.text, sizeof words.text, ATTACH_WORDS_WHOLE "%.26s%s%.26s ms", spell_number(whole_ms).text,
                       pause_ms ? ATTACH_WORDS_PAUSE : "", pause_ms ? spell_number(pause_ms).text : "");
    return words;
}
