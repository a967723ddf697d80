// Saves rewritten classes for `dump.classes.dir`.
#ifndef JTALLY_AGENT_INSTRUMENT_CLASS_DUMP_H
#define JTALLY_AGENT_INSTRUMENT_CLASS_DUMP_H

#include "classfile/format/bytes.h"

// Writes FOLDER/pkg/Name.class, and nothing outside FOLDER. The first failure is logged.
void class_dump(const char *folder, const char *dotted_name, struct bytes class_file);

#endif
