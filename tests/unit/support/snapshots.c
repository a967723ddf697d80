#include "tests/unit/support/snapshots.h"

#include "runtime/formats/profile.h"

#include <stdlib.h>

#define PICK(seed, list) (list)[(size_t)rand_r(seed) % (sizeof(list) / sizeof *(list))]

static void require(bool done) {
    if (!done)
        abort();
}

void snapshots_add(struct snapshot *snapshot, const char *type, const char *method, uint32_t line, uint64_t objects,
                   uint64_t bytes) {
    require(snapshot_add(snapshot, &(struct row_key){.type = type, .site = {method, line}},
                         (struct totals){objects, bytes}, NULL, 0));
}

static void add_random_row(struct snapshot *snapshot, unsigned *seed) {
    static const char *const types[] = {
        "byte[]", "int[][]", "a.B$C", "</script>", "caf\xc3\xa9.\xf0\x9f\x98\x80", "x;\"y\"\n\x1b[2J"};
    static const char *const library[] = {"java.util.Arrays.copyOf", "java.util.List.add",
                                          "java.lang.String.<init>(char[],int)"};
    static const char *const own[] = {"a.Main.main", "a.Main.<clinit>", "a.Kt.has spaces: 1 bytes in 2 objects",
                                      "a.\tTab.run"};
    static const char *const threads[] = {"main", "pool = 1", "TOTAL allocation dump for 1", "new\nline"};
    struct row_key key = {.type = PICK(seed, types), .thread = PICK(seed, threads), .library = rand_r(seed) % 2};
    struct place user = {PICK(seed, own), (uint32_t)rand_r(seed) % 3};
    key.site = key.library ? (struct place){PICK(seed, library), 7} : user;
    if (key.library && rand_r(seed) % 4) {
        key.via = PICK(seed, library);
        key.caller = user;
    }
    bool array = snapshot_is_array(key.type);
    key.cloned = !array && rand_r(seed) % 5 == 0;
    uint64_t histogram[] = {UINT64_C(1) << rand_r(seed) % 33, (uint64_t)rand_r(seed) % 2, (uint64_t)rand_r(seed) % 2};
    uint64_t objects = histogram[0] + histogram[1] + histogram[2];
    require(snapshot_add(snapshot, &key, (struct totals){objects, objects * 24}, histogram, array ? 3 : 0));
    for (uint32_t i = (uint32_t)rand_r(seed) % 4; i > 0; i--) {
        struct place frames[] = {key.site, user, {"java.lang.Thread.run", i}};
        require(snapshot_add_stack(snapshot, &(struct stack_key){key.type, key.thread, NULL, frames, 3}, i,
                                   (uint64_t)rand_r(seed)));
    }
}

struct snapshot *snapshots_random(unsigned seed, int rows) {
    struct snapshot *snapshot = snapshot_new();
    if (!snapshot)
        abort();
    snapshot->facts = (struct snapshot_facts){.version = "1",
                                              .arguments = "+threads",
                                              .pid = seed,
                                              .start_ms = 1000,
                                              .dump_ms = 3500,
                                              .duration_ms = 2500,
                                              .jvm_bytes = 12345,
                                              .callers = true};
    for (int i = 0; i < rows; i++)
        add_random_row(snapshot, &seed);
    require(snapshot_add_note(snapshot, "A note") && snapshot_add_uncounted(snapshot, "a.Huge.run", "too large") &&
            snapshot_add_known(snapshot, "a.Main.idle") && snapshot_add_bounds(snapshot, NULL, (uint32_t[]){4, 16}, 2));
    return snapshot;
}

char *snapshots_text(const struct snapshot *snapshot, struct text_style style) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    require(out && text_write_report(out, snapshot, NULL, &style) && fclose(out) == 0);
    return text;
}

char *snapshots_json(const struct snapshot *snapshot) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    require(out && profile_write(out, snapshot) && fclose(out) == 0);
    return text;
}
