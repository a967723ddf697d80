// Holds each constant of runtime/probe/JTallyLayout.java against its value in C. One that is missing here or differs
// stops the build.
#include "classfile/instrument/metering.h"
#include "runtime/counting/directory.h"
#include "runtime/counting/hot.h"
#include "runtime/counting/marks.h"
#include "runtime/survival/object_sampler.h"

#define C_NO_CALLER CALLER_NONE
#define C_FORGOTTEN CALLER_FORGOTTEN
#define C_UNSTORED CALLER_UNSTORED
#define C_IN_CHAIN CALLER_IN_CHAIN
#define C_UNCONFIRMED CALLER_UNCONFIRMED
#define C_PINNED CALLER_PINNED

#define C_BYTES ELEMENT_BYTE
#define C_CHARS ELEMENT_CHAR
#define C_INTS ELEMENT_INT
#define C_REFERENCES ELEMENT_REFERENCE

#define C_COUNTER_KEY offsetof(struct counter, key)
#define C_COUNTER_OBJECTS offsetof(struct counter, objects)
#define C_COUNTER_BYTES offsetof(struct counter, bytes)
#define C_COUNTER_STAMP offsetof(struct counter, stamp)
#define C_COUNTER_SHAPE offsetof(struct counter, shape)
#define C_COUNTER_ATTENTION offsetof(struct counter, attention)
#define C_COUNTER_HISTOGRAM offsetof(struct counter, histogram)
#define C_COUNTER_TOUCHED_AT offsetof(struct counter, touched_at)
#define C_HISTOGRAM_BOUND_COUNT offsetof(struct counter_histogram, bound_count)
#define C_HISTOGRAM_BOUNDS offsetof(struct counter_histogram, bounds)
#define C_HISTOGRAM_COUNTS offsetof(struct counter_histogram, counts)
#define C_SHAPE_SIZE_SHIFT COUNTERS_SHAPE_SIZE_SHIFT

#define C_TABLE_BODY_RAN offsetof(struct counter_table, body_ran)
#define C_TABLE_INDEX offsetof(struct counter_table, index)
#define C_TABLE_INDEX_MASK offsetof(struct counter_table, index_mask)
#define C_TABLE_MARKS offsetof(struct counter_table, marks)
#define C_TABLE_ALLOCATED offsetof(struct counter_table, allocated)
#define C_TABLE_CELLS offsetof(struct counter_table, cells)
#define C_CELL_BYTES offsetof(struct counter_cell, bytes)
#define C_CELL_SHIFT COUNTERS_CELL_SHIFT

#define C_SITE_HASH COUNTERS_SITE_HASH
#define C_CALLER_HASH COUNTERS_CALLER_HASH
#define C_STAMP_HASH COUNTERS_STAMP_HASH

#define C_ENTRY_BITS HOT_ENTRY_BITS
#define C_SITE_SPREAD HOT_SITE_SPREAD
#define C_TYPED (1 << HOT_TYPED_SHIFT)
#define C_SITE_SHIFT HOT_SITE_SHIFT
#define C_CALLER_SHIFT HOT_CALLER_SHIFT
#define C_REHEARSAL_CELL HOT_SLOTS
#define C_DUE_AT HOT_DUE_AT
#define C_DUE_EVERY HOT_DUE_EVERY
#define C_CONFIRM_EVERY COUNTERS_CONFIRM_EVERY

#define C_MARKS_PER_TABLE MARKS_PER_TABLE
#define C_MARKED MARKS_WANTED
#define C_SUMMED COUNTERS_SUMMED
#define C_DIRECTORY_SLOTS DIRECTORY_SLOTS

#define C_METERED CALLER_METERED
#define C_METERING_SLOTS METERING_SLOTS
#define C_NO_LINE LINE_NONE
#define C_LINE_OUTSIDE LINE_OUTSIDE
#define C_LINE_CLOSED LINE_CLOSED
#define C_METER_THREAD offsetof(struct counter_table, meter.thread)
#define C_METER_MARK offsetof(struct counter_table, meter.mark)
#define C_METER_LINE offsetof(struct counter_table, meter.line)

#define C_TABLE_DICE offsetof(struct counter_table, dice)
#define C_OBJECT_SAMPLER_SLOTS OBJECT_SAMPLER_SLOTS

#define SAME_IN_C(name, value) _Static_assert((uint32_t)(value) == (uint32_t)(C_##name), #name " differs in Java");
#include "probe/layout.inc"

_Static_assert(offsetof(struct counter_cell, objects) == 0 && sizeof(struct counter_cell) == 1 << COUNTERS_CELL_SHIFT,
               "a probe finds a cell's objects at its start, and the cell by a shift");
