#include "runtime/formats/text_views.h"

#include "runtime/base/spelling.h"

#include <stdlib.h>

// A summary row for so few would save nothing.
#define NEVER_FOLDED 2

static struct label label_of_place(const struct text_section *section, struct place place) {
    return (struct label){.name = place.method, .line = section->style->lines ? place.line : 0};
}

static struct label label_in_type_view(const struct text_section *section, const struct row_key *key, int depth) {
    bool has_via = key->via && key->via != key->site.method;
    if (depth == 0)
        return (struct label){.name = key->type};
    if (depth == 1) {
        struct label site = label_of_place(section, key->site);
        site.cloned = key->cloned;
        return site;
    }
    if (depth == 2 && has_via)
        return (struct label){.name = key->via};
    return depth == 2 + has_via ? label_of_place(section, key->caller) : (struct label){0};
}

// The thread and process views put one level above the location view.
static int depth_of_type(enum text_view view) {
    return view == TEXT_BY_TYPE ? 0 : view == TEXT_BY_LOCATION ? 1 : 2;
}

static struct label label_at(const struct text_section *section, enum text_view view, const struct row_key *key,
                             int depth) {
    if (view == TEXT_BY_TYPE)
        return label_in_type_view(section, key, depth);
    if (depth == depth_of_type(view))
        return (struct label){.name = key->type};
    if (depth == depth_of_type(view) - 1)
        return label_of_place(section, snapshot_location(key));
    return (struct label){.name = depth > 0 ? NULL : view == TEXT_BY_THREAD ? key->thread : key->process};
}

// Labels the members for the rows at `depth`. False when there are no such rows.
static bool label_members(const struct text_section *section, enum text_view view, const struct group *parent,
                          int depth) {
    bool any = false;
    for (size_t i = 0; i < parent->count; i++) {
        parent->members[i].label = label_at(section, view, &parent->members[i].row->key, depth);
        any |= parent->members[i].label.name != NULL;
    }
    return any;
}

static bool count_leaves(const struct text_section *section, const struct group *parent, int depth, size_t *children,
                         size_t *leaves) {
    *children = 0;
    if ((depth > 0 && parent->count == 1) || !label_members(section, TEXT_BY_TYPE, parent, depth)) {
        ++*leaves;
        return true;
    }
    struct group *groups = grouping_split(parent, children);
    bool counted = groups != NULL;
    for (size_t i = 0, below; counted && i < *children; i++)
        counted = count_leaves(section, &groups[i], depth + 1, &below, leaves);
    free(groups);
    return counted;
}

bool text_count_type_view(const struct text_section *section, size_t *types, size_t *leaves) {
    *leaves = 0;
    return count_leaves(section, &section->all, 0, types, leaves);
}

void text_write_shares(const struct text_section *section, struct totals totals) {
    if (section->style->size)
        fprintf(section->out, "%s bytes in ", spell_share(totals.bytes, section->all.totals.bytes).text);
    fprintf(section->out, "%s objects", spell_share(totals.objects, section->all.totals.objects).text);
}

static bool is_array(const struct group *group) {
    return snapshot_is_array(group->members[0].row->key.type);
}

static void write_figures(const struct text_section *section, enum text_view view, struct totals totals, bool average) {
    // Only aprof's own views use a colon, so that a script written for them does not count the others too.
    fputs(view == TEXT_BY_LOCATION || view == TEXT_BY_TYPE ? ": " : " = ", section->out);
    text_write_shares(section, totals);
    if (average) {
        uint64_t size =
            totals.objects ? (uint64_t)(((unsigned __int128)totals.bytes + totals.objects / 2) / totals.objects) : 0;
        fprintf(section->out, " (avg size %s bytes)", spell_number(size).text);
    }
}

static void write_accuracy(FILE *out, struct totals estimated, struct totals all) {
    if (estimated.bytes || estimated.objects)
        fputs(estimated.bytes == all.bytes && estimated.objects == all.objects ? TEXT_ESTIMATED : TEXT_PARTLY_ESTIMATED,
              out);
}

// Whether all its estimates are the parts of exact lines.
static bool has_exact_bytes(const struct group *group) {
    size_t i = 0;
    while (i < group->count && group->members[i].row->key.estimated == group->members[i].row->key.divided)
        i++;
    return i == group->count;
}

static bool write_histogram(FILE *out, const struct group *group) {
    size_t buckets = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct row *row = group->members[i].row;
        for (size_t bucket = buckets; bucket < row->buckets; bucket++)
            buckets = row->histogram[bucket] ? bucket + 1 : buckets;
    }
    if (buckets < 2)
        return true;
    uint64_t *sums = calloc(buckets, sizeof *sums);
    if (!sums)
        return false;
    for (size_t i = 0; i < group->count; i++) {
        const struct row *row = group->members[i].row;
        for (size_t bucket = 0; bucket < row->buckets && bucket < buckets; bucket++)
            sums[bucket] = snapshot_sum(sums[bucket], row->histogram[bucket]);
    }
    fputs(" [histogram:", out);
    for (size_t bucket = 0; bucket < buckets; bucket++)
        fprintf(out, " %s", spell_number(sums[bucket]).text);
    fputc(']', out);
    free(sums);
    return true;
}

static void indent(FILE *out, int depth) {
    fprintf(out, "%.*s", depth, "\t\t\t\t");
}

static bool write_row(const struct text_section *section, enum text_view view, const struct group *group, int depth) {
    FILE *out = section->out;
    const char *name = group->label.name ? group->label.name : SNAPSHOT_UNKNOWN;
    bool array = depth >= depth_of_type(view) && is_array(group);
    indent(out, depth);
    // A name that imitates a row's figures loses its colons.
    spell_name(out, name, strstr(name, " bytes in ") || strstr(name, " objects") ? ":" : "");
    fputs(grouping_suffix(group->label).text, out);
    write_figures(section, view, group->totals, view != TEXT_BY_TYPE || depth == 0 || array);
    if (array && section->style->size && !write_histogram(out, group))
        return false;
    if (view == TEXT_BY_TYPE && depth > 0 && group->removed.objects > group->totals.objects / 2)
        fputs("; possibly eliminated", out);
    if (view != TEXT_BY_TYPE && depth < depth_of_type(view) && group->estimated.bytes && has_exact_bytes(group))
        fputs(TEXT_EXACT_BYTES, out);
    else
        write_accuracy(out, group->estimated, group->totals);
    fputc('\n', out);
    if (view == TEXT_BY_LOCATION && depth == 1 && group->removed.objects) {
        fputs("\t\t" TEXT_ELIMINATED, out);
        write_figures(section, view, group->removed, true);
        fputc('\n', out);
    }
    return true;
}

static bool exceeds(uint64_t value, uint64_t total, double percent) {
    return total && (double)value * 100 / (double)total > percent;
}

static bool stands_out(const struct text_section *section, const struct group *group, size_t index, bool top_type) {
    const struct text_style *style = section->style;
    bool above = exceeds(group->totals.objects, section->all.totals.objects, style->threshold) ||
                 (style->size && exceeds(group->totals.bytes, section->all.totals.bytes, style->threshold));
    return top_type ? above && style->level >= 0 : above || index == 0;
}

static bool write_rows(const struct text_section *section, enum text_view view, const struct group *parent, int depth) {
    if (!label_members(section, view, parent, depth))
        return true;
    size_t count;
    struct group *groups = grouping_split(parent, &count);
    if (!groups)
        return false;
    grouping_sort(groups, count, section->style->by_objects || !section->style->size);
    bool top_types = view == TEXT_BY_TYPE && depth == 0;
    size_t small = 0;
    for (size_t i = 0; i < count; i++)
        small += !stands_out(section, &groups[i], i, top_types);
    bool folding = small > (top_types ? 0 : NEVER_FOLDED);
    struct totals folded = {0}, folded_estimates = {0};
    bool written = true;
    for (size_t i = 0; written && i < count; i++) {
        if (folding && !stands_out(section, &groups[i], i, top_types)) {
            totals_add(&folded, groups[i].totals);
            totals_add(&folded_estimates, groups[i].estimated);
            continue;
        }
        written = write_row(section, view, &groups[i], depth) && write_rows(section, view, &groups[i], depth + 1);
        fputs(depth == 0 ? "\n" : "", section->out);
    }
    if (folding) {
        indent(section->out, depth);
        fprintf(section->out, "... %s" TEXT_SUMMARY, spell_number(small).text);
        write_figures(section, view, folded, view != TEXT_BY_TYPE || depth == 0 || is_array(parent));
        write_accuracy(section->out, folded_estimates, folded);
        fputs(depth == 0 && !top_types ? "\n\n" : "\n", section->out);
    }
    free(groups);
    return written;
}

bool text_write_view(const struct text_section *section, enum text_view view) {
    return write_rows(section, view, &section->all, 0);
}
