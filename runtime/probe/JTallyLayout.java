package java.lang;

import java.lang.annotation.Native;

/**
 * Every constant that the probes share with C. The compiler copies them to their uses, so this class is never loaded.
 * The build fails unless agent/instrument/probe_layout.c gives the same value for each.
 */
final class JTallyLayout {
    // A caller is the number of a call, or one of the first three. It is pinned while a tracked method runs.
    @Native static final int NO_CALLER = 0, FORGOTTEN = 1, UNSTORED = 2;
    @Native static final int IN_CHAIN = 1 << 24, UNCONFIRMED = 1 << 25, PINNED = 1 << 26;

    // enum probe_element
    @Native static final int BYTES = 0, CHARS = 1, INTS = 2, REFERENCES = 4;

    // Offsets in struct counter.
    @Native static final int COUNTER_KEY = 0, COUNTER_OBJECTS = 8, COUNTER_BYTES = 16, COUNTER_STAMP = 24;
    @Native static final int COUNTER_SHAPE = 28, COUNTER_ATTENTION = 32, COUNTER_HISTOGRAM = 72;
    @Native static final int COUNTER_TOUCHED_AT = 84;
    // Offsets in struct counter_histogram.
    @Native static final int HISTOGRAM_BOUND_COUNT = 0, HISTOGRAM_BOUNDS = 8, HISTOGRAM_COUNTS = 24;
    // A shape has the fixed part of a size from this bit up.
    @Native static final int SHAPE_SIZE_SHIFT = 8;

    // Offsets in struct counter_table and struct counter_cell.
    @Native static final int TABLE_BODY_RAN = 8, TABLE_INDEX = 16, TABLE_INDEX_MASK = 24, TABLE_MARKS = 32;
    @Native static final int TABLE_ALLOCATED = 40, TABLE_CELLS = 512, CELL_BYTES = 8, CELL_SHIFT = 4;

    // The factors of the hash that finds a counter in its table's index.
    @Native static final int SITE_HASH = 0x9E3779B1, CALLER_HASH = 0x85EBCA6B, STAMP_HASH = 0xC2B2AE35;

    // The entries of runtime/counting/hot.h.
    @Native static final int ENTRY_BITS = 15, SITE_SPREAD = 20251, TYPED = 1 << 17, SITE_SHIFT = 18, CALLER_SHIFT = 28;
    @Native static final int REHEARSAL_CELL = 7295, DUE_AT = 128, DUE_EVERY = 1 << 16, CONFIRM_EVERY = 1 << 10;

    @Native static final int MARKS_PER_TABLE = 256, MARKED = 2, SUMMED = 2;
    @Native static final int DIRECTORY_SLOTS = 1 << 17;

    // For count=lines: its caller, its flags, and runtime/counting/line_meter.h.
    @Native static final int METERED = 3, METERING_SLOTS = 1 << 15;
    @Native static final int NO_LINE = 0, LINE_OUTSIDE = 1, LINE_CLOSED = 1 << 27;
    @Native static final int METER_THREAD = 56, METER_MARK = 64, METER_LINE = 72;

    // For +live.
    @Native static final int TABLE_DICE = 48, OBJECT_SAMPLER_SLOTS = 1 << 18;

    private JTallyLayout() {
    }
}
