// Relocates the tables that hold code offsets, frames aside. Each function appends a table's new bytes.
#ifndef CLASSFILE_FORMAT_CODE_TABLES_H
#define CLASSFILE_FORMAT_CODE_TABLES_H

#include "classfile/format/layout.h"

void code_tables_write_handlers(const struct layout *layout, struct buffer *out);
void code_tables_write_lines(const struct layout *layout, struct bytes table, struct buffer *out);
enum class_status code_tables_write_locals(const struct layout *layout, struct bytes table, struct buffer *out);

// The JVM never reads the type annotations of code, and other tools leave them stale, so an offset outside the code
// is copied as it is. False if the table cannot be walked.
bool code_tables_write_annotations(const struct layout *layout, struct bytes table, struct buffer *out);

#endif
