// throughput INPUT...: how fast one core parses, rewrites and writes classes that are already in memory, by their size.
#include "tools/base/cli.h"
#include "tools/jars/offline.h"
#include "tools/jars/spool.h"

#include <time.h>

enum {
    ROUNDS = 2
};

static void keep(void *spool, const struct input_class *input) {
    spool_add(spool, input, bytes_of(""), input->bytes);
}

static double processor_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void measure(const struct spool *spool, const char *label, size_t smallest, size_t too_large) {
    size_t classes = 0;
    size_t bytes = 0;
    struct offline offline = {0};
    double start = processor_seconds();
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < spool->count; i++) {
            struct bytes original = spool_bytes(spool, &spool->classes[i], SPOOL_BEFORE);
            if (original.length < smallest || original.length >= too_large)
                continue;
            if (offline_rewrite(&offline, original) != CLASS_OK)
                cli_fail("%s: %s", spool->classes[i].path, class_error_text(&offline.file));
            class_release(&offline.file);
            classes++;
            bytes += original.length;
        }
    }
    printf("| %s | %zu | %.1f | %.0f |\n", label, classes / ROUNDS, (double)bytes / ROUNDS / 1e6,
           (double)bytes / 1e6 / (processor_seconds() - start));
}

int main(int argc, char **argv) {
    struct spool spool = {0};
    struct inputs inputs = {.visit = keep, .context = &spool};
    for (int i = 1; i < argc; i++)
        inputs_read(&inputs, argv[i]);
    spool_seal(&spool);
    puts("| Class size | Classes | MB | MB a second |\n|---|--:|--:|--:|");
    measure(&spool, "under 1 kB", 0, 1000);
    measure(&spool, "1 to 10 kB", 1000, 10000);
    measure(&spool, "10 to 100 kB", 10000, 100000);
    measure(&spool, "over 100 kB", 100000, SIZE_MAX);
    measure(&spool, "all", 0, SIZE_MAX);
    spool_free(&spool);
    return inputs.failures ? CLI_BAD_INPUT : CLI_OK;
}
