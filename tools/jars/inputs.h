// Finds the class files in what a user names: a class, a folder, or an archive with any archives nested in it.
#ifndef JTALLY_TOOLS_JARS_INPUTS_H
#define JTALLY_TOOLS_JARS_INPUTS_H

#include "classfile/format/bytes.h"

// Valid during the call that receives it.
struct input_class {
    const char *path;     // for messages: app.war!/WEB-INF/lib/a.jar!/p/A.class
    const char *relative; // below the operand, as the entries spell it: WEB-INF/lib/a.jar/p/A.class
    size_t container;     // equal for the classes of one archive or folder
    struct bytes bytes;
};

struct inputs {
    void (*visit)(void *context, const struct input_class *input);
    void *context;
    size_t containers;
    size_t failures; // files and entries that were unreadable or past a limit, each with a message on standard error
};

void inputs_read(struct inputs *inputs, const char *operand);

bool inputs_has_extension(const char *name, const char *extension);
bool inputs_names_archive(const char *name);

#endif
