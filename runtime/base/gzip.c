#include "runtime/base/gzip.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define ZLIB_CONST
#include <zlib.h>

// zlib writes a gzip header when 16 is added to the size of its window.
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define MEMORY_LEVEL 8

struct gzip_stream {
    z_stream zlib;
    FILE *out;
    unsigned char buffer[16384];
};

bool gzip_is_wanted(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".gz") == 0;
}

static bool drain(struct gzip_stream *stream, int flush) {
    do {
        stream->zlib.next_out = stream->buffer;
        stream->zlib.avail_out = sizeof stream->buffer;
        deflate(&stream->zlib, flush);
        fwrite(stream->buffer, 1, sizeof stream->buffer - stream->zlib.avail_out, stream->out);
    } while (stream->zlib.avail_out == 0);
    return !ferror(stream->out);
}

static ssize_t write_bytes(void *cookie, const char *bytes, size_t size) {
    struct gzip_stream *stream = cookie;
    stream->zlib.next_in = (const unsigned char *)bytes;
    stream->zlib.avail_in = (unsigned)size;
    return size <= UINT_MAX && drain(stream, Z_NO_FLUSH) ? (ssize_t)size : 0;
}

static int finish(void *cookie) {
    struct gzip_stream *stream = cookie;
    bool whole = drain(stream, Z_FINISH);
    deflateEnd(&stream->zlib);
    free(stream);
    return whole ? 0 : EOF;
}

// The fastest level, because the agent compresses beside the profiled program.
FILE *gzip_open(FILE *out) {
    struct gzip_stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return NULL;
    stream->out = out;
    FILE *compressing = NULL;
    if (deflateInit2(&stream->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) ==
        Z_OK)
        compressing = fopencookie(stream, "w", (cookie_io_functions_t){.write = write_bytes, .close = finish});
    if (!compressing) {
        deflateEnd(&stream->zlib);
        free(stream);
    }
    return compressing;
}
