// For libFuzzer: whatever the readers accept must render in every format, and survive a trip through JSON.
#include "runtime/causal/coz_file.h"
#include "tests/unit/support/snapshots.h"
#include "tools/analysis/changes.h"
#include "tools/analysis/load.h"
#include "tools/causal/causal_text.h"
#include "tools/export/formats.h"
#include "tools/export/jfr/jfr.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void render(const struct snapshot *snapshot) {
    FILE *nowhere = fopen("/dev/null", "we");
    if (!nowhere || !text_write_report(nowhere, snapshot, NULL, &TEXT_DEFAULT_STYLE))
        abort();
    for (const struct measure_table *table = NULL; (table = measured_next_table(snapshot, table));) {
        struct export_request request = {.measured = {table, table->measure_count - 1}, .lines = true};
        formats_write_measure(nowhere, snapshot, &request);
        formats_write_collapsed(nowhere, snapshot, &request);
        formats_write_pprof(nowhere, snapshot, &request);
    }
    if (!snapshot->facts.objects_only)
        jfr_write(nowhere, snapshot);
    fclose(nowhere);
}

static void round_trip(const struct snapshot *snapshot) {
    char *json = snapshots_json(snapshot);
    struct problem problem;
    struct snapshot *again = load_parse(json, strlen(json), &problem);
    if (!again) {
        fprintf(stderr, "%s\n", problem.text);
        abort();
    }
    struct measured bytes = measured_main(&measured_allocation);
    struct changes changes =
        changes_of(&(struct changes_request){.before = {snapshot, bytes, 0}, .after = {again, bytes, 0}});
    if (changes.count)
        abort();
    changes_free(&changes);
    snapshot_free(again);
    free(json);
}

static void read_as_coz(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    FILE *nowhere = fopen("/dev/null", "we");
    if (!text || !nowhere)
        abort();
    struct causal_results results = {0};
    struct coz_reader reader = {.results = &results};
    struct problem problem;
    bool sound = true;
    for (char *rest = text, *line; sound && (line = strsep(&rest, "\n"));)
        sound = coz_read_line(&reader, line, &problem);
    if (sound)
        causal_text_write(nowhere, &results, NULL);
    causal_results_free(&results);
    fclose(nowhere);
    free(reader.selected);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as_coz(data, size);
    char *text = calloc(size + 1, 1);
    if (!text)
        abort();
    struct problem problem;
    struct snapshot *snapshot = load_parse(memcpy(text, data, size), size, &problem);
    free(text);
    if (snapshot) {
        render(snapshot);
        round_trip(snapshot);
    }
    snapshot_free(snapshot);
    return 0;
}
