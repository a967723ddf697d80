// How long an attach took, in the words that every report uses.
#ifndef JTALLY_RUNTIME_FORMATS_ATTACH_WORDS_H
#define JTALLY_RUNTIME_FORMATS_ATTACH_WORDS_H

#include <stdint.h>

#define ATTACH_WORDS_WHOLE "in "
#define ATTACH_WORDS_PAUSE " ms, with a longest pause of about "

struct attach_words {
    char text[128];
};

// What follows "Attached ": `in 2,100 ms, with a longest pause of about 19 ms`. A figure of 0 is left out.
struct attach_words attach_words(uint64_t whole_ms, uint64_t pause_ms);

#endif
