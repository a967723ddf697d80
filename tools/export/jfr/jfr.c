// A profile holds sums, and a recording holds events. So each call path becomes a number of events whose weights add up
// to its figure, spread over time as the timeline says of its location. A tick is a nanosecond since the start.
#include "tools/export/jfr/jfr.h"

#include "runtime/base/spelling.h"
#include "runtime/base/units.h"
#include "runtime/cpu/cpu_table.h"
#include "runtime/model/estimates.h"
#include "runtime/model/timeline.h"
#include "runtime/model/waiting_table.h"
#include "runtime/survival/survival_table.h"
#include "tools/base/cli.h"
#include "tools/export/jfr/jfr_constants.h"
#include "tools/export/jfr/jfr_times.h"
#include "tools/export/jfr/jfr_waits.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADER_BYTES = 68,
    COMPRESSED_INTEGERS = 1,
    TIMED_ALLOCATIONS = 50000, // beyond one event for each path
    MOST_CPU_SAMPLES = 2000000,
    MOST_WAITS = 200000, // beyond one event for each path
    MOST_OF_JOINED_PAUSES = 256,
};

// Multiples of this fall evenly between 0 and 1, once their whole part is dropped.
#define GOLDEN_RATIO 0.6180339887498949

struct jfr_writer {
    const struct snapshot *snapshot;
    struct jfr_bytes chunk, event;
    struct jfr_constants constants;
    uint64_t start_us, duration;
    struct measured measured; // what the events being written stand for
    struct jfr_times *times;
    uint64_t quantum; // how much of it goes into one event
    uint64_t carried; // CPU time that earlier paths left over
    double phase;     // differs from path to path, so that small paths do not all fall at one moment
};

static uint64_t ticks_at(const struct jfr_writer *writer, uint64_t us) {
    uint64_t since = snapshot_less(us, writer->start_us);
    return since < writer->duration / UNITS_MICROSECOND ? since * UNITS_MICROSECOND : writer->duration;
}

// With no timeline, every event stands at the start.
static uint64_t ticks_of(const struct jfr_writer *writer, const struct call_path *path, uint64_t event,
                         uint64_t events) {
    if (!writer->times)
        return 0;
    double share = ((double)event + writer->phase) / (double)events;
    return ticks_at(writer, jfr_times_at(writer->times, snapshot_location(path->key), share));
}

static void end_event(struct jfr_writer *writer) {
    jfr_bytes_record(&writer->chunk, &writer->event);
}

static void write_note(struct jfr_writer *writer, const char *text) {
    JFR_BYTES_NUMBERS(&writer->event, JFR_NOTE, 0);
    jfr_bytes_string(&writer->event, text);
    end_event(writer);
}

static void write_setting(struct jfr_writer *writer, enum jfr_type type, const char *name, const char *value) {
    JFR_BYTES_NUMBERS(&writer->event, JFR_ACTIVE_SETTING, 0, type);
    jfr_bytes_string(&writer->event, name);
    jfr_bytes_string(&writer->event, value);
    end_event(writer);
}

static void write_allocations_of(const struct call_path *path, void *context) {
    struct jfr_writer *writer = context;
    uint64_t bytes = path->totals.bytes;
    if (!bytes)
        return;
    uint64_t events = writer->times ? (bytes - 1) / writer->quantum + 1 : 1;
    uint64_t thread = jfr_constants_thread(&writer->constants, path->key);
    uint64_t stack = jfr_constants_stack(&writer->constants, path);
    uint64_t size = bytes / (path->totals.objects ? path->totals.objects : 1);
    uint64_t class = jfr_constants_class(&writer->constants, path->key->type);
    writer->phase = fmod(writer->phase + GOLDEN_RATIO, 1);
    for (uint64_t i = 0; i < events; i++) {
        uint64_t ticks = ticks_of(writer, path, i, events), weight = bytes / events + (i < bytes % events);
        JFR_BYTES_NUMBERS(&writer->event, JFR_ALLOCATION_SAMPLE, ticks, thread, stack, class, weight);
        end_event(writer);
        JFR_BYTES_NUMBERS(&writer->event, JFR_ALLOCATION_IN_TLAB, ticks, thread, stack, class,
                          size < weight ? size : weight, weight);
        end_event(writer);
    }
}

static void write_allocations(struct jfr_writer *writer) {
    writer->quantum = snapshot_totals(writer->snapshot).bytes / TIMED_ALLOCATIONS + 1;
    write_setting(writer, JFR_ALLOCATION_IN_TLAB, "enabled", "true");
    call_paths_walk(writer->snapshot, write_allocations_of, writer);
    struct estimates_note estimates = estimates_note(writer->snapshot);
    char note[2 * sizeof estimates];
    snprintf(note, sizeof note, "%s Their times %s.",
             *estimates.text ? estimates.text : "The weights of the allocations are exact.",
             writer->times ? "are estimated from a timeline" : "were not recorded");
    write_note(writer, note);
}

// Viewers count samples, so there is one for each period of CPU time.
static void write_cpu_samples_of(const struct call_path *path, void *context) {
    struct jfr_writer *writer = context;
    uint64_t time = snapshot_sum(path->figures[writer->measured.index].value, writer->carried);
    uint64_t events = time / writer->quantum;
    writer->carried = time % writer->quantum;
    if (!events)
        return;
    uint64_t thread = jfr_constants_thread(&writer->constants, path->key);
    uint64_t stack = jfr_constants_stack(&writer->constants, path);
    uint64_t state = jfr_constants_text(&writer->constants, JFR_THREAD_STATE, "STATE_RUNNABLE");
    writer->phase = fmod(writer->phase + GOLDEN_RATIO, 1);
    for (uint64_t i = 0; i < events; i++) {
        uint64_t ticks = ticks_of(writer, path, i, events);
        JFR_BYTES_NUMBERS(&writer->event, JFR_EXECUTION_SAMPLE, ticks, thread, stack, state);
        end_event(writer);
    }
}

static uint64_t fact_of(const struct measure_table *table, const char *name) {
    const struct table_fact *fact = measure_table_fact(table, name);
    return fact ? fact->value : 0;
}

static void write_cpu_samples(struct jfr_writer *writer) {
    uint64_t period = fact_of(writer->measured.table, CPU_FACT_PERIOD);
    uint64_t shortest = measured_total(writer->snapshot, writer->measured).value / MOST_CPU_SAMPLES + 1;
    writer->quantum = period > shortest ? period : shortest;
    writer->carried = writer->quantum / 2;
    bool whole_ms = writer->quantum % UNITS_MILLISECOND == 0;
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64 " %s", whole_ms ? writer->quantum / UNITS_MILLISECOND : writer->quantum,
             whole_ms ? "ms" : "ns");
    write_setting(writer, JFR_EXECUTION_SAMPLE, "period", text);
    call_paths_walk_table(writer->snapshot, writer->measured.table, write_cpu_samples_of, writer);
}

static uint64_t survival_value(const struct jfr_writer *writer, const struct figure *figures,
                               enum survival_measure measure) {
    int index = measure_table_index(writer->measured.table, survival_measures[measure].name);
    return index < 0 ? 0 : figures[index].value;
}

// One event stands for all that a row has leaked, or may have.
static void write_leak_of(const struct call_path *path, void *context) {
    struct jfr_writer *writer = context;
    uint64_t leaked = survival_value(writer, path->figures, SURVIVAL_LEAKING);
    uint64_t bytes = snapshot_sum(leaked, survival_value(writer, path->figures, SURVIVAL_UNSETTLED));
    if (!bytes || !path->key->type)
        return;
    char description[128];
    snprintf(description, sizeof description, "About %s bytes %s", spell_number(bytes).text,
             leaked ? "have leaked" : "may have leaked");
    uint64_t thread = jfr_constants_thread(&writer->constants, path->key);
    uint64_t stack = jfr_constants_stack(&writer->constants, path);
    uint64_t object = jfr_constants_old_object(&writer->constants, path->key->type, description);
    uint64_t heap = fact_of(writer->measured.table, survival_facts[SURVIVAL_HEAP_USED].name);
    uint64_t age = path->distribution ? distribution_percentile(path->distribution, 50) : 0;
    age = age < writer->duration ? age : writer->duration;
    const uint64_t end = writer->duration, duration = 0, no_elements = (uint32_t)INT32_MIN;
    JFR_BYTES_NUMBERS(&writer->event, JFR_OLD_OBJECT_SAMPLE, end, duration, thread, stack, end - age, bytes, age, heap,
                      object, no_elements);
    end_event(writer);
}

static void write_leaks(struct jfr_writer *writer) {
    call_paths_walk_table(writer->snapshot, writer->measured.table, write_leak_of, writer);
}

static void write_figures_of(const struct call_path *path, void *context) {
    struct jfr_writer *writer = context;
    for (struct measured each = {writer->measured.table, 0}; each.index < each.table->measure_count; each.index++) {
        const struct measure *measure = &each.table->measures[each.index];
        if (!path->figures[each.index].value)
            continue;
        uint64_t thread = jfr_constants_thread(&writer->constants, path->key);
        uint64_t stack = jfr_constants_stack(&writer->constants, path);
        JFR_BYTES_NUMBERS(&writer->event, JFR_FIGURE, 0, thread, stack, path->figures[each.index].value,
                          measure->sampled);
        jfr_bytes_string(&writer->event, measure->name);
        jfr_bytes_string(&writer->event, measure_unit_names[measure->unit]);
        end_event(writer);
    }
}

// A sample shows that a thread waited, and not for how long at a stretch. So each event lasts about one period.
static void write_waits_of(const struct call_path *path, void *context) {
    struct jfr_writer *writer = context;
    enum jfr_type type = jfr_waits_type(path);
    uint64_t time = path->figures[writer->measured.index].value;
    if (type == JFR_FIGURE || !time) {
        write_figures_of(path, writer);
        return;
    }
    uint64_t events = (time - 1) / writer->quantum + 1;
    uint64_t thread = jfr_constants_thread(&writer->constants, path->key);
    uint64_t stack = jfr_constants_stack(&writer->constants, path);
    uint64_t cause = jfr_constants_class(&writer->constants, path->key->type);
    writer->phase = fmod(writer->phase + GOLDEN_RATIO, 1);
    for (uint64_t i = 0; i < events; i++) {
        uint64_t duration = time / events + (i < time % events);
        // Mission Control is slow with events that overlap, so without a timeline they are spread evenly.
        double even = ((double)i + writer->phase) / (double)events * (double)snapshot_less(writer->duration, duration);
        uint64_t ticks = writer->times ? ticks_of(writer, path, i, events) : (uint64_t)fmin(even, (double)INT64_MAX);
        JFR_BYTES_NUMBERS(&writer->event, type, ticks, duration, thread, stack);
        jfr_waits_write_details(&writer->event, type, cause);
        end_event(writer);
    }
}

static void write_waits(struct jfr_writer *writer) {
    uint64_t period = fact_of(writer->measured.table, WAITING_FACT_PERIOD);
    uint64_t shortest = measured_total(writer->snapshot, writer->measured).value / MOST_WAITS + 1;
    writer->quantum = period > shortest ? period : shortest;
    for (enum jfr_type type = JFR_MONITOR_WAIT; type <= JFR_FILE_WRITE; type++)
        write_setting(writer, type, "enabled", "true");
    call_paths_walk_table(writer->snapshot, writer->measured.table, write_waits_of, writer);
    write_note(writer, "The events for waiting are estimated from samples. Only the sums of their durations count.");
}

// The JDK's events, by the name or the sample type that a measure declares.
static const struct jdk_event {
    const char *measure;
    enum jfr_type type;
    void (*write)(struct jfr_writer *writer);
} jdk_events[] = {
    {"alloc_space", JFR_ALLOCATION_SAMPLE, write_allocations},
    {"cpu", JFR_EXECUTION_SAMPLE, write_cpu_samples},
    {"leaking", JFR_OLD_OBJECT_SAMPLE, write_leaks},
    {WAITING_TABLE, JFR_MONITOR_ENTER, write_waits},
};

// A table that the JDK has no event for gets one of ours for each figure.
static void write_table(struct jfr_writer *writer, const struct measure_table *table) {
    bool has_events = false;
    for (size_t i = 0; i < table->measure_count; i++) {
        for (size_t kind = 0; kind < sizeof jdk_events / sizeof *jdk_events; kind++) {
            if (strcmp(table->measures[i].pprof, jdk_events[kind].measure) != 0 &&
                strcmp(table->measures[i].name, jdk_events[kind].measure) != 0)
                continue;
            has_events = true;
            writer->measured = (struct measured){table, i};
            jfr_times_free(writer->times);
            writer->times = jfr_times_new(writer->snapshot, writer->measured);
            write_setting(writer, jdk_events[kind].type, "enabled", "true");
            jdk_events[kind].write(writer);
        }
    }
    writer->measured = (struct measured){table, 0};
    if (!has_events)
        call_paths_walk_table(writer->snapshot, table, write_figures_of, writer);
}

// A profile knows pauses, and not which collection each belongs to. So each stands as a collection of its own.
static void write_pause(struct jfr_writer *writer, uint64_t ticks, uint64_t duration, uint64_t id) {
    uint64_t thread = jfr_constants_thread(&writer->constants, &(struct row_key){0});
    JFR_BYTES_NUMBERS(&writer->event, JFR_PAUSE, ticks, duration, thread, id);
    jfr_bytes_string(&writer->event, "GC Pause");
    end_event(writer);
    JFR_BYTES_NUMBERS(&writer->event, JFR_COLLECTION, ticks, duration, thread, id);
    jfr_bytes_string(&writer->event, "GC Pause");
    jfr_bytes_string(&writer->event, "Not recorded");
    JFR_BYTES_NUMBERS(&writer->event, duration, duration);
    end_event(writer);
}

// Pauses that the timeline joined come back as the longest and as many others of equal length, evenly spaced.
static void write_pauses(struct jfr_writer *writer, const struct timeline *timeline) {
    uint64_t origin = timeline_clock(timeline)->origin, id = 0;
    write_setting(writer, JFR_COLLECTION, "enabled", "true");
    write_setting(writer, JFR_PAUSE, "enabled", "true");
    for (size_t i = 0; i < timeline_pause_count(timeline); i++) {
        const struct timeline_pause *pause = timeline_pause(timeline, i);
        uint64_t count = pause->count < MOST_OF_JOINED_PAUSES ? pause->count : MOST_OF_JOINED_PAUSES;
        for (uint64_t part = 0; part < count; part++) {
            uint64_t start = origin + pause->start + (pause->end - pause->start) / count * part;
            uint64_t duration = part ? (pause->paused - pause->longest) / (count - 1) : pause->longest;
            write_pause(writer, ticks_at(writer, start / UNITS_MICROSECOND), duration, ++id);
        }
    }
}

static void write_header(FILE *out, const struct jfr_writer *writer, size_t checkpoint, size_t metadata) {
    const uint64_t start_ticks = 0;
    const uint64_t fields[] = {HEADER_BYTES + writer->chunk.size,
                               HEADER_BYTES + checkpoint,
                               HEADER_BYTES + metadata,
                               writer->start_us * UNITS_MICROSECOND,
                               writer->duration,
                               start_ticks,
                               UNITS_SECOND};
    const unsigned char magic_and_version[] = {'F', 'L', 'R', 0, 0, 2, 0, 0};
    const unsigned char state_and_flags[] = {0, 0, 0, COMPRESSED_INTEGERS};
    fwrite(magic_and_version, 1, sizeof magic_and_version, out);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        fwrite(&(uint64_t){htobe64(fields[i])}, sizeof(uint64_t), 1, out);
    fwrite(state_and_flags, 1, sizeof state_and_flags, out);
}

void jfr_write(FILE *out, const struct snapshot *snapshot) {
    if (snapshot->facts.objects_only)
        cli_fail("--format jfr: a report written with -size holds no bytes to weigh its events by");
    struct jfr_writer writer = {.snapshot = snapshot, .constants.snapshot = snapshot};
    const struct timeline *timeline = snapshot->timeline;
    writer.start_us = snapshot->facts.start_ms * (UNITS_MILLISECOND / UNITS_MICROSECOND);
    if (!writer.start_us && timeline)
        writer.start_us = timeline_clock(timeline)->origin / UNITS_MICROSECOND;
    writer.duration = snapshot->facts.duration_ms * UNITS_MILLISECOND;

    write_note(&writer, "Made by jtally " JTALLY_VERSION " from the sums of a profile.");
    for (const struct remark *note = snapshot->notes; note; note = note->hh.next)
        write_note(&writer, note->text);
    for (const struct measure_table *table = NULL; (table = measured_next_table(snapshot, table));)
        write_table(&writer, table);
    if (timeline)
        write_pauses(&writer, timeline);

    size_t checkpoint = writer.chunk.size;
    jfr_constants_finish(&writer.constants, &writer.chunk);
    size_t metadata = writer.chunk.size;
    jfr_types_write(&writer.chunk);
    write_header(out, &writer, checkpoint, metadata);
    fwrite(writer.chunk.data, 1, writer.chunk.size, out);
    jfr_times_free(writer.times);
    free(writer.chunk.data);
    free(writer.event.data);
}
