// Reads one call path: which library method does the work that a line is charged for, and whether the line asked for
// it.
#ifndef JTALLY_TOOLS_ANALYSIS_LIBRARY_WORK_H
#define JTALLY_TOOLS_ANALYSIS_LIBRARY_WORK_H

#include "runtime/base/packages.h"
#include "tools/analysis/call_paths.h"

// Stands for the library where no sampled stack shows which one it was.
#define LIBRARY_WORK_UNKNOWN "<library unknown>"

// The first frame below the path's location. It is 0 if the location is no frame, as `<library org.h2>` is not.
size_t library_work_start(const struct call_path *path);

// The innermost frame below the location that is not the JDK's. Its method is NULL if the path shows none.
struct place library_work_frame(const struct call_path *path);

// The nearest other method above the location that is not the JDK's, or none.
struct place library_work_caller(const struct call_path *path);

// Whether the work is that of loading, linking or initialising a class.
bool library_work_is_loading(const struct call_path *path);

// Whether the location only hands control back to a framework, as a filter does with `chain.doFilter`. Such a line is
// on the stack for work that it did not ask for.
bool library_work_is_passed_on(const struct call_path *path);

// The label of the library that does the work.
void library_work_label(const struct call_path *path, char label[PACKAGES_LABEL_SIZE]);

#endif
