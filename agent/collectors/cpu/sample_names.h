// Turns a captured sample into a stack of named frames, as reports show it. For one thread at a time.
#ifndef JTALLY_AGENT_COLLECTORS_CPU_SAMPLE_NAMES_H
#define JTALLY_AGENT_COLLECTORS_CPU_SAMPLE_NAMES_H

#include "agent/collectors/cpu/sample_capture.h"
#include "runtime/options/options.h"
#include "runtime/stacks/stack_store.h"

struct sample_names;

// JDK 8 may leave its collector's threads without a name. It starts them before the thread `first_service_thread`.
// NULL when memory runs out.
struct sample_names *sample_names_new(const struct options *options, struct method_numbers *methods,
                                      struct stack_store *stacks, pid_t first_service_thread);
void sample_names_free(struct sample_names *names);

struct stored_stack *sample_names_stack(struct sample_names *names, const struct captured_sample *sample);

// The stack of a location that takes its own time. `detail`, which may be NULL, becomes its leaf.
struct stored_stack *sample_names_location(struct sample_names *names, const char *location, const char *detail);

#endif
