// libFuzzer's entry: whatever the bytes, nothing crashes, and a sound class is still sound once patched.
#include "classfile/instrument/idioms.h"
#include "classfile/instrument/operation_probes.h"
#include "classfile/instrument/progress_probe.h"
#include "tests/unit/support/exact_arena.h"
#include "tests/unit/support/stress.h"
#include "tools/jars/compare.h"
#include "tools/jars/offline.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(struct class_file *original, struct bytes patched) {
    struct problem problem;
    if (!compare_rewritten(original, patched, &problem)) {
        fprintf(stderr, "%s\n", problem.text);
        abort();
    }
}

static void ignore_idiom(void *context, enum code_idiom idiom, uint16_t line) {
    (void)context;
    (void)idiom;
    (void)line;
}

// Searches every method for idioms, and makes it an operation.
static void enclose_methods(struct class_file *file) {
    for (struct method *method = file->methods; method < file->methods + file->method_count; method++) {
        struct code code;
        if (!method->code.data || code_decode(file, method, &code) != CLASS_OK)
            continue;
        idioms_find(&code, ignore_idiom, NULL);
        if (!bytes_start_with(method->name, "<"))
            operation_probes_enclose(file, method, 1, REWRITE_PROBE_CLASS);
    }
}

// Makes a progress point of the first line with code from line 20 on.
static enum class_status mark_first_line(struct class_file *file) {
    bool probed = false;
    struct line_neighbours neighbours = {0};
    enum class_status status = progress_probe_add(file, 20, &probed, &neighbours);
    return status != CLASS_OK || probed ? status : progress_probe_add(file, neighbours.after, &probed, &neighbours);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes source = {data, size};
    struct class_file original;
    bool sound = class_parse(&original, source) == CLASS_OK && compare_is_sound(&original);
    class_error_text(&original);

    // Half of the inputs get site numbers too large for sipush, and half the probes of +live.
    struct offline modes[] = {{.live = size % 4 >= 2}, {.lines = true}};
    for (struct offline *offline = modes; offline < modes + sizeof modes / sizeof *modes; offline++) {
        offline->sites_numbered = size % 2 * 40000;
        if (offline_rewrite(offline, source) == CLASS_OK && sound)
            check(&original, offline->rewritten);
        class_release(&offline->file);
    }

    struct class_file stressed;
    if (class_parse(&stressed, source) == CLASS_OK && stress_class(&stressed, size) == CLASS_OK && sound)
        check(&original, class_bytes(&stressed));
    class_release(&stressed);

    struct class_file enclosed;
    if (class_parse(&enclosed, source) == CLASS_OK)
        enclose_methods(&enclosed);
    if (sound)
        check(&original, class_bytes(&enclosed));
    class_release(&enclosed);

    struct class_file marked;
    if (class_parse(&marked, source) == CLASS_OK && mark_first_line(&marked) == CLASS_OK && sound)
        check(&original, class_bytes(&marked));
    class_release(&marked);
    class_release(&original);
    return 0;
}
