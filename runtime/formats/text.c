// The headers, headings and lists around the rows that text_views.c writes.
#include "runtime/formats/text.h"

#include "runtime/base/spelling.h"
#include "runtime/formats/attach_words.h"
#include "runtime/formats/text_operations.h"
#include "runtime/formats/text_views.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/dump_reason.h"
#include "runtime/model/estimates.h"
#include "runtime/model/timeline.h"

#include <stdlib.h>

#define RULE_WIDTH 120

static void write_rule(FILE *out, char character) {
    for (int i = 0; i < RULE_WIDTH; i++)
        fputc(character, out);
    fputc('\n', out);
}

static void write_heading(FILE *out, const char *heading) {
    fprintf(out, "%s\n", heading);
    write_rule(out, '-');
}

static void write_period(FILE *out, uint64_t ms) {
    uint64_t seconds = ms / 1000;
    fprintf(out, "%s ms (%sh%02um%02us)\n", spell_number(ms).text, spell_number(seconds / 3600).text,
            (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60));
}

static void write_timeline_note(FILE *out, const struct timeline *timeline) {
    // Not %f, which follows the JVM's locale.
    unsigned hundredths = (unsigned)(10000 * timeline_merged_share(timeline) + 0.5);
    fprintf(out, "Timeline of %s readings, one every %s ns; %u.%02u%% were interrupted and merged into the next\n",
            spell_number(timeline_clock(timeline)->readings).text,
            spell_number(timeline_achieved_period(timeline)).text, hundredths / 100, hundredths % 100);
}

static void write_notes(FILE *out, const struct snapshot *snapshot) {
    if (snapshot->facts.count != COUNT_OBJECTS)
        fprintf(out, "%s\n", estimates_note(snapshot).text);
    if (snapshot->facts.attached && snapshot->facts.count != COUNT_SAMPLES)
        fprintf(out,
                TEXT_ATTACHED
                "%s. Methods already on a stack keep their old code, uncounted, until they are next called\n",
                attach_words(snapshot->facts.attach_ms, snapshot->facts.attach_pause_ms).text);
    if (snapshot->timeline && timeline_clock(snapshot->timeline)->readings)
        write_timeline_note(out, snapshot->timeline);
    if (snapshot->uncounted)
        fprintf(out, TEXT_UNCOUNTED_TOTAL "%s classes or methods, which are listed at the end\n",
                spell_number(HASH_COUNT(snapshot->uncounted)).text);
    for (const struct remark *note = snapshot->notes; note; note = note->hh.next) {
        fputs(TEXT_NOTE, out);
        spell_name(out, note->text, "");
        fputc('\n', out);
    }
}

static void write_uncounted(FILE *out, const struct snapshot *snapshot) {
    if (!snapshot->uncounted)
        return;
    fputc('\n', out);
    write_heading(out, TEXT_UNCOUNTED_HEADING);
    for (const struct remark *remark = snapshot->uncounted; remark; remark = remark->hh.next) {
        spell_name(out, remark->subject, ":");
        fputs(TEXT_REASON, out);
        spell_name(out, remark->text, "");
        fputc('\n', out);
    }
}

static void write_reason(FILE *out, enum dump_reason reason) {
    if (reason != DUMP_UNKNOWN)
        fprintf(out, TEXT_WRITTEN "%s%s\n", dump_reason_words(reason),
                dump_reason_lacks_end(reason) ? ", so the end of the run is missing" : "");
}

static void write_file_header(FILE *out, const struct snapshot *snapshot) {
    const struct snapshot_facts *facts = &snapshot->facts;
    write_rule(out, '#');
    fprintf(out, "jtally " JTALLY_VERSION ", %s allocation profile in aprof's format\nAllocation dump at ",
            facts->count == COUNT_SAMPLES                              ? "estimated"
            : facts->count == COUNT_LINES || estimates_exist(snapshot) ? "partly estimated"
                                                                       : "exact");
    fputs(spell_stamp(facts->dump_ms).text, out);
    fputs(". Uptime ", out);
    write_period(out, facts->duration_ms);
    fputs("Arguments ", out);
    spell_name(out, facts->arguments ? facts->arguments : "", "");
    fprintf(out, "\nTransformed %s classes and registered %s locations in %s ms\n",
            spell_number(facts->classes_transformed).text, spell_number(facts->locations_registered).text,
            spell_share(facts->transform_ms, facts->duration_ms).text);
    fprintf(out, "Snapshot of counters was made %s times to write file and 0 times to prevent overflow\n",
            spell_number(facts->dumps).text);
    write_reason(out, dump_reason_of(facts->reason));
    write_notes(out, snapshot);
    write_rule(out, '#');
}

static void write_comparison(FILE *out, uint64_t jvm, uint64_t counted, const struct snapshot *total) {
    fprintf(out, TEXT_JVM_FIGURE "%s bytes for this period, and jtally counted %s%s bytes\n", spell_number(jvm).text,
            estimates_exist(total) ? "or estimated " : "", spell_number(counted).text);
    if (counted > jvm)
        fprintf(out, "The difference is %s bytes removed by the JIT (asked for by the code, but never allocated)\n",
                spell_share(counted - jvm, counted).text);
    else
        fprintf(out, "The difference is %s bytes not seen (allocated by native code and the VM%s%s)\n",
                spell_share(jvm - counted, jvm).text,
                total->facts.attached ? ", or by methods with their old code" : "",
                total->uncounted ? ", or by the code listed at the end" : "");
}

static void write_gaps(const struct text_section *section, const struct snapshot *period) {
    FILE *out = section->out;
    struct figure estimated = estimates_of(period).bytes;
    uint64_t blind = blind_spots_bytes(period, BLIND_ALL_CODE), own = blind_spots_bytes(period, BLIND_JVM);
    if (estimated.value) {
        fputs(TEXT_ESTIMATES, out);
        text_write_shares(section, section->all.estimated);
        fprintf(out, ", to within %s bytes\n", spell_number(measure_margin(estimated)).text);
    }
    if (blind)
        fprintf(out, TEXT_BLIND "%s bytes more\n", spell_number(blind).text);
    if (own)
        fprintf(out, TEXT_JVM_OBJECTS "%s bytes\n", spell_number(own).text);
}

static bool write_section_header(const struct text_section *section, const struct snapshot *period,
                                 const struct snapshot *total) {
    FILE *out = section->out;
    size_t types;
    size_t leaves;
    if (!text_count_type_view(section, &types, &leaves))
        return false;
    write_period(out, period->facts.duration_ms);
    fputs("Allocated ", out);
    if (section->style->size)
        fprintf(out, "%s bytes in ", spell_number(section->all.totals.bytes).text);
    fprintf(out, "%s objects of %s classes in %s locations\n", spell_number(section->all.totals.objects).text,
            spell_number(types).text, spell_number(leaves).text);
    if (section->style->eliminated || section->all.removed.objects) {
        fputs("HotSpot had possibly eliminated allocation of ", out);
        text_write_shares(section, section->all.removed);
        fputc('\n', out);
    }
    if (total->facts.jvm_bytes && section->style->size)
        write_comparison(out, period->facts.jvm_bytes, section->all.totals.bytes, total);
    write_gaps(section, period);
    return text_write_operations(out, period);
}

// `source` is NULL, or the rows of this view in the text report that the section was read from.
static bool write_view_from(const struct text_section *section, enum text_view view, const struct snapshot *source) {
    struct text_section own = *section;
    if (!source)
        return text_write_view(section, view);
    bool written = grouping_start(&own.all, source) && text_write_view(&own, view);
    free(own.all.members);
    return written;
}

static bool write_breakdowns(const struct text_section *section, const struct snapshot *period) {
    bool threads = period->by_thread != NULL;
    bool processes = false;
    for (const struct row *row = period->rows; row; row = row->hh.next) {
        threads |= row->key.thread != NULL;
        processes |= row->key.process != NULL;
    }
    if (threads) {
        fputc('\n', section->out);
        write_heading(section->out, TEXT_THREAD_HEADING);
        if (!write_view_from(section, TEXT_BY_THREAD, period->by_thread))
            return false;
    }
    if (processes || period->processes) {
        fputc('\n', section->out);
        write_heading(section->out, processes ? "Top allocating processes with their locations and data types"
                                              : "Top allocating processes");
    }
    for (const struct process *process = period->processes; process && !processes; process = process->hh.next) {
        spell_name(section->out, process->name, ":");
        fputs(" = ", section->out);
        text_write_shares(section, process->totals);
        fputc('\n', section->out);
    }
    return !processes || text_write_view(section, TEXT_BY_PROCESS);
}

// A section that stands `alone` has no file header to carry the notes.
static bool write_section(FILE *out, const char *kind, const struct snapshot *period, const struct snapshot *total,
                          const struct text_style *style, bool alone) {
    struct text_section section = {.out = out, .style = style};
    if (!grouping_start(&section.all, period))
        return false;
    fputc('\n', out);
    write_rule(out, '=');
    fprintf(out, "%s" TEXT_SECTION, kind);
    bool written = write_section_header(&section, period, total);
    if (alone)
        write_notes(out, total);
    write_rule(out, '=');
    fputc('\n', out);
    write_heading(out, TEXT_LOCATION_HEADING);
    written = written && write_view_from(&section, TEXT_BY_LOCATION, period->by_location);
    write_heading(out, TEXT_TYPE_HEADING);
    written = written && text_write_view(&section, TEXT_BY_TYPE) && write_breakdowns(&section, period);
    free(section.all.members);
    return written;
}

bool text_write_report(FILE *out, const struct snapshot *total, const struct snapshot *last,
                       const struct text_style *style) {
    write_file_header(out, total);
    if ((last && !write_section(out, "LAST", last, total, style, false)) ||
        !write_section(out, "TOTAL", total, total, style, false))
        return false;
    write_uncounted(out, total);
    fputc('\n', out);
    return !ferror(out);
}

bool text_write_dump(FILE *out, const struct snapshot *total, const struct text_style *style) {
    if (!write_section(out, "DUMP", total, total, style, true))
        return false;
    write_uncounted(out, total);
    return !ferror(out);
}
