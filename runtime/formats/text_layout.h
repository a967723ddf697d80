// The fixed words and the settings of the text report.
#ifndef JTALLY_RUNTIME_FORMATS_TEXT_LAYOUT_H
#define JTALLY_RUNTIME_FORMATS_TEXT_LAYOUT_H

#include <stdbool.h>

// The fixed words that the reader of text reports looks for too.
#define TEXT_SECTION " allocation dump for "
#define TEXT_LOCATION_HEADING "Top allocation-inducing locations with data types allocated from them"
#define TEXT_TYPE_HEADING "Top allocated data types with reverse location traces"
#define TEXT_THREAD_HEADING "Top allocating threads with their locations and data types"
#define TEXT_UNCOUNTED_HEADING "Not counted"
#define TEXT_UNCOUNTED_TOTAL "Could not count everything in "
#define TEXT_SUMMARY " more below threshold"
#define TEXT_ELIMINATED "<possibly eliminated>"
#define TEXT_ESTIMATED "; estimated"
#define TEXT_EXACT_BYTES "; exact bytes, estimated objects"
#define TEXT_PARTLY_ESTIMATED "; partly estimated"
#define TEXT_ESTIMATES "Estimated, in the rows marked so: "
#define TEXT_BLIND "Code that was not counted may have allocated up to "
#define TEXT_JVM_OBJECTS "The JVM's own objects, which are in no row, took "
#define TEXT_JVM_FIGURE "The JVM reports "
#define TEXT_ATTACHED "Attached "
#define TEXT_WRITTEN "Written "
#define TEXT_NOTE "Note: "
#define TEXT_REASON " - "

struct text_style {
    double threshold; // percent of the section's total
    int level;        // below zero, every type folds into the closing summary
    bool lines;       // +lines
    bool size;        // false for -size: no bytes, and rows sort by objects
    bool by_objects;  // sort by objects even with `size`
    bool eliminated;  // check.eliminate.allocation: print its header line even when nothing was removed
};

#define TEXT_DEFAULT_STYLE ((struct text_style){.threshold = 0.01, .level = 2, .size = true})

#endif
