// Reads a config, track or histogram file as people save it.
#ifndef JTALLY_RUNTIME_OPTIONS_LINES_H
#define JTALLY_RUNTIME_OPTIONS_LINES_H

#include "runtime/options/options.h"

// `line` is trimmed, and may be changed.
typedef bool lines_handler(void *context, char *line, bool indented, struct problem *problem);

// Hands over each line that is neither blank nor a comment. A problem names the file and the line. An empty `path` has
// no lines.
bool lines_read(const struct options *options, const char *path, lines_handler *handle, void *context,
                struct problem *problem);

#endif
