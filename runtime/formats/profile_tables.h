// The keys "tables" and "table_rows" of a profile. Rows have a list of their own so that a reader can stream them.
#ifndef JTALLY_RUNTIME_FORMATS_PROFILE_TABLES_H
#define JTALLY_RUNTIME_FORMATS_PROFILE_TABLES_H

#include "runtime/formats/profile_entries.h"
#include "runtime/formats/profile_values.h"

void profile_tables_number_frames(struct profile_writer *writer, const struct measure_table *tables);

// With no tables, it writes nothing.
void profile_tables_write(struct profile_writer *writer, const struct measure_table *tables);

void profile_tables_read_declaration(struct profile_reader *reader, json_object *entry);
void profile_tables_read_row(struct profile_reader *reader, json_object *entry);

#endif
