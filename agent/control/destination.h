// Gets one kind of report into its file, pipe or device, also when the program has used up its descriptors.
#ifndef JTALLY_AGENT_CONTROL_DESTINATION_H
#define JTALLY_AGENT_CONTROL_DESTINATION_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

// Starts out zeroed.
struct destination {
    bool is_stream; // what is written there cannot be replaced later
    enum {
        DESTINATION_HOLDS_NOTHING,
        DESTINATION_HOLDS_SPARE, // a descriptor that is given up for each write
        DESTINATION_HOLDS_PIPE,  // a named pipe, whose reader would take a close for the end
    } holds;
    int held;
    struct stat identity; // of `held`, whose number becomes the program's if the program closes it
};

struct rendering {
    bool (*write)(FILE *out, const void *context);
    const void *context;
};

// Both return false with errno set. Opening tells whether `path` can be written, and leaves a file as it was.
bool destination_open(struct destination *destination, const char *path);
// A file gets all of the report or none of it.
bool destination_write(struct destination *destination, const char *path, bool append, struct rendering report);

// The same for a descriptor that is open already.
bool destination_send(int descriptor, struct rendering report);

void destination_close(struct destination *destination);

#endif
