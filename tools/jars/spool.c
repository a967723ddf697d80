#include "tools/jars/spool.h"

#include "runtime/base/array.h"
#include "tools/base/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

static void need_file(bool succeeded) {
    if (!succeeded)
        cli_fail("cannot keep the classes in a temporary file: %s", strerror(errno));
}

static const char *kept(struct spool *spool, struct bytes text) {
    char *copy = arena_zeroed(&spool->names, text.length + 1, 1);
    cli_need_memory(copy);
    return memcpy(copy, text.data, text.length);
}

static size_t store(struct spool *spool, struct bytes bytes) {
    if (!spool->file)
        spool->file = tmpfile();
    need_file(spool->file && fwrite(bytes.data, 1, bytes.length, spool->file) == bytes.length);
    spool->length += bytes.length;
    return spool->length - bytes.length;
}

void spool_add(struct spool *spool, const struct input_class *input, struct bytes name, struct bytes after) {
    size_t before_offset = store(spool, input->bytes);
    struct spooled spooled = {
        .name = kept(spool, name),
        .path = kept(spool, bytes_of(input->path)),
        .relative = kept(spool, bytes_of(input->relative)),
        .container = input->container,
        .offsets = {before_offset, bytes_same(input->bytes, after) ? before_offset : store(spool, after)},
        .lengths = {input->bytes.length, after.length},
    };
    cli_need_memory(ARRAY_APPEND(spool->classes, spool->count, spooled));
}

void spool_seal(struct spool *spool) {
    if (spool->length == 0)
        return;
    need_file(fflush(spool->file) == 0);
    spool->mapped = mmap(NULL, spool->length, PROT_READ, MAP_SHARED, fileno(spool->file), 0);
    need_file(spool->mapped != MAP_FAILED);
}

struct bytes spool_bytes(const struct spool *spool, const struct spooled *spooled, enum spool_side side) {
    return (struct bytes){spool->mapped + spooled->offsets[side], spooled->lengths[side]};
}

void spool_free(struct spool *spool) {
    if (spool->mapped)
        munmap(spool->mapped, spool->length);
    if (spool->file)
        fclose(spool->file);
    arena_release(&spool->names);
    free(spool->classes);
}
