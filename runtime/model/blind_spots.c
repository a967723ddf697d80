#include "runtime/model/blind_spots.h"

#include "runtime/base/interned.h"
#include "runtime/base/tables.h"

#define KEY_SIZE offsetof(struct blind_spot, bytes)

static struct blind_spot *find(const struct snapshot *snapshot, const struct blind_spot *like) {
    const struct interned *names = snapshot->store.names;
    struct blind_spot key = {.place = interned_find(names, like->place),
                             .thread = like->thread ? interned_find(names, like->thread) : NULL};
    struct blind_spot *spot = NULL;
    if (!like->thread || key.thread)
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes pointers for garbage
        HASH_FIND(hh, snapshot->blind_spots, &key, KEY_SIZE, spot);
    return spot;
}

bool blind_spots_add(struct snapshot *snapshot, const struct blind_spot *spot) {
    struct blind_spot key = {.place = spot->place, .thread = spot->thread};
    if (!row_key_store_name(&snapshot->store, &key.place) || !row_key_store_name(&snapshot->store, &key.thread))
        return false;
    struct blind_spot *sum = find(snapshot, &key);
    if (!sum && (sum = malloc(sizeof *sum))) {
        *sum = key;
        TABLE_ADD(snapshot->blind_spots, sum, KEY_SIZE, sum);
    }
    if (!sum)
        return false;
    sum->bytes = snapshot_sum(sum->bytes, spot->bytes);
    sum->thread_bytes = snapshot_sum(sum->thread_bytes, spot->thread_bytes);
    return true;
}

bool blind_spots_copy(struct snapshot *into, const struct snapshot *from, const struct snapshot *earlier) {
    for (const struct blind_spot *spot = from->blind_spots; spot; spot = spot->hh.next) {
        struct blind_spot part = *spot;
        const struct blind_spot *before = earlier ? find(earlier, spot) : NULL;
        if (before) {
            // The difference of two bounds is no bound, but the JVM's own objects are a measured amount.
            part.thread_bytes = snapshot_less(spot->thread_bytes, before->thread_bytes);
            part.bytes = strcmp(spot->place, BLIND_JVM) == 0 ? snapshot_less(spot->bytes, before->bytes)
                         : spot->bytes < part.thread_bytes   ? spot->bytes
                                                             : part.thread_bytes;
        }
        if (!blind_spots_add(into, &part))
            return false;
    }
    return true;
}

uint64_t blind_spots_bytes(const struct snapshot *snapshot, const char *place) {
    uint64_t bytes = 0;
    for (const struct blind_spot *spot = snapshot->blind_spots; spot; spot = spot->hh.next)
        bytes = snapshot_sum(bytes, strcmp(spot->place, place) == 0 ? spot->bytes : 0);
    return bytes;
}

bool blind_spots_infer(struct snapshot *into, const struct snapshot *from) {
    const struct snapshot_facts *facts = &from->facts;
    struct blind_spot spot = {.place = facts->attached ? BLIND_ANY_CODE : BLIND_LISTED,
                              .bytes = snapshot_less(facts->jvm_bytes, snapshot_totals(from).bytes),
                              .thread_bytes = facts->jvm_bytes};
    if (from->blind_spots || !spot.bytes || facts->objects_only || !(facts->attached || from->uncounted))
        return true;
    struct blind_spot all = spot;
    all.place = BLIND_ALL_CODE;
    return blind_spots_add(into, &spot) && blind_spots_add(into, &all);
}
