#include "tools/analysis/blind_choice.h"

#include "runtime/model/blind_spots.h"
#include "tools/base/cli.h"

#include <stdlib.h>
#include <string.h>

// What is listed but is not known as the program's own is library code, and any line may be charged for that.
static bool takes_subject(const struct snapshot *snapshot, const struct blind_choice *choice, const char *subject) {
    size_t length = strlen(subject);
    bool is_known = false;
    for (const struct known_location *known = snapshot->known; known; known = known->hh.next) {
        if (strncmp(known->method, subject, length) != 0 || !strchr(".(", known->method[length]))
            continue;
        if (choice->takes_method(known->method, choice->context))
            return true;
        is_known = true;
    }
    return !is_known;
}

static bool takes_listed(const struct snapshot *snapshot, const struct blind_choice *choice) {
    const struct remark *remark = snapshot->uncounted;
    while (remark && !takes_subject(snapshot, choice, remark->subject))
        remark = remark->hh.next;
    return remark != NULL;
}

static bool is_place(const struct blind_spot *spot, const char *place) {
    return strcmp(spot->place, place) == 0;
}

static bool takes(const struct blind_choice *choice, const struct blind_spot *spot, bool listed) {
    if (is_place(spot, BLIND_JVM))
        return choice->takes_jvm;
    if (spot->thread && choice->takes_thread && !choice->takes_thread(spot->thread, choice->context))
        return false;
    if (!choice->takes_method || is_place(spot, BLIND_ALL_CODE) || is_place(spot, BLIND_ANY_CODE))
        return true;
    return is_place(spot, BLIND_LISTED) ? listed : choice->takes_method(spot->place, choice->context);
}

// The spots of one thread overlap, so the sum of those that are left bounds the whole no better than it was.
static void lower_total(const struct snapshot *snapshot, struct blind_spot *total) {
    uint64_t parts = 0;
    for (const struct blind_spot *spot = snapshot->blind_spots; spot; spot = spot->hh.next)
        if (spot->thread == total->thread && spot != total && !is_place(spot, BLIND_JVM))
            parts = snapshot_sum(parts, spot->bytes);
    total->bytes = parts < total->bytes ? parts : total->bytes;
}

void blind_choice_apply(struct snapshot *snapshot, const struct blind_choice *choice) {
    bool listed = choice->takes_method && blind_spots_bytes(snapshot, BLIND_LISTED) && takes_listed(snapshot, choice);
    for (struct blind_spot *spot = snapshot->blind_spots; spot; spot = spot->hh.next)
        spot->bytes = takes(choice, spot, listed) ? spot->bytes : 0;
    for (struct blind_spot *spot = snapshot->blind_spots; spot && choice->takes_method; spot = spot->hh.next)
        if (spot->bytes && is_place(spot, BLIND_ALL_CODE))
            lower_total(snapshot, spot);
}

static bool has_no_line(const struct row *row) {
    return row_key_calling_frame(&row->key).method && !row->key.caller.line && !row->key.via;
}

void blind_choice_add_unplaced(struct snapshot *kept, const struct snapshot *whole, const struct blind_choice *choice,
                               bool (*lacks_only_place)(const struct row *row, void *context), void *context) {
    bool takes_running = false;
    for (const struct row *row = whole->rows; row && whole->facts.attached && !takes_running; row = row->hh.next)
        takes_running = has_no_line(row) &&
                        (!choice->takes_method || choice->takes_method(row->key.caller.method, choice->context));
    for (const struct row *row = whole->rows; row && takes_running; row = row->hh.next) {
        if (!has_no_line(row) || !lacks_only_place(row, context))
            continue;
        bool is_anyones = strcmp(row->key.caller.method, SNAPSHOT_UNKNOWN_CALLER) == 0;
        if (!is_anyones && choice->takes_method && !choice->takes_method(row->key.caller.method, choice->context))
            continue;
        struct blind_spot spot = {.place = is_anyones ? BLIND_ANY_CODE : row->key.caller.method,
                                  .bytes = row->totals.bytes};
        cli_need_memory(blind_spots_add(kept, &spot));
        spot.place = BLIND_ALL_CODE;
        cli_need_memory(blind_spots_add(kept, &spot));
    }
}

char *blind_choice_without_lines(const char *pattern) {
    char *plain = strdup(pattern), *end = plain;
    cli_need_memory(plain);
    for (const char *at = pattern; *at;) {
        size_t digits = *at == ':' ? strspn(at + 1, "0123456789") : 0;
        bool is_whole_line = digits && strchr("|)$", at[1 + digits]);
        if (*at == ':' && !is_whole_line && (at == pattern || at[-1] != '?')) {
            free(plain);
            return NULL;
        }
        if (is_whole_line)
            at += 1 + digits;
        else
            *end++ = *at++;
    }
    *end = '\0';
    return plain;
}
