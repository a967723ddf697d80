#include "tools/analysis/gaps.h"

#include "runtime/base/spelling.h"
#include "runtime/counting/ledger.h"
#include "runtime/model/dump_reason.h"
#include "tools/base/cli.h"

#define MOST_KEYS_NAMED 20

static void warn_of_missing_end(const struct snapshot *snapshot, const char *path) {
    enum dump_reason reason = dump_reason_of(snapshot->facts.reason);
    if (!dump_reason_lacks_end(reason))
        return;
    cli_warn("%s%s was written %s, so the end of its run is missing: the JVM is still running, was killed, or could "
             "not write its last report",
             snapshot->processes ? "a part of " : "", path, dump_reason_words(reason));
}

static void warn_of_lost_detail(const struct snapshot *snapshot, const char *path) {
    struct totals lost = {0};
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        if (strcmp(row->key.type, LEDGER_FOLDED) == 0)
            totals_add(&lost, row->totals);
    }
    if (lost.objects)
        cli_warn("%s holds %s bytes in %s objects under " LEDGER_FOLDED
                 ", which may belong to any type, location or thread; only the total is complete",
                 path, spell_number(lost.bytes).text, spell_number(lost.objects).text);
}

void gaps_warn(const struct snapshot *snapshot, const char *path) {
    warn_of_missing_end(snapshot, path);
    warn_of_lost_detail(snapshot, path);
}

void gaps_warn_of_folded_threads(const struct snapshot *snapshot, const char *path) {
    for (const struct remark *note = snapshot->notes; note; note = note->hh.next) {
        if (strcmp(note->text, LEDGER_THREADS_FOLDED) == 0)
            cli_warn("--thread may miss some of %s. %s", path, note->text);
    }
}

void gaps_refuse_start(const struct snapshot *snapshot, const char *path) {
    if (dump_reason_of(snapshot->facts.reason) == DUMP_AT_START)
        cli_fail("cannot check %s: a profile from start-up holds nothing of the run", path);
}

void gaps_name_unknown_keys(const struct snapshot *input, const char *path, struct snapshot *result) {
    size_t named = 0;
    for (const struct remark *key = input->unknown_keys; key; key = key->hh.next) {
        char note[512];
        if (named++ == MOST_KEYS_NAMED) {
            cli_warn("%s: %u more unknown keys are left out", path, HASH_COUNT(input->unknown_keys) - MOST_KEYS_NAMED);
            return;
        }
        snprintf(note, sizeof note, "The key \"%.200s\"%s%s%s is left out, because jtally %s does not know it",
                 key->text, key->subject ? " in \"" : "", key->subject ? key->subject : "", key->subject ? "\"" : "",
                 JTALLY_VERSION);
        size_t notes_before = HASH_COUNT(result->notes);
        cli_need_memory(snapshot_add_note(result, note));
        if (HASH_COUNT(result->notes) > notes_before)
            cli_warn("%s: %s", path, note);
    }
}
