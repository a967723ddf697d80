// The run's .coz file. Each record is added in one write as it comes, so a killed run keeps its results and several
// JVMs may share a file. For one thread at a time.
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_CAUSAL_LOG_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_CAUSAL_LOG_H

#include "runtime/causal/coz_file.h"

// False, with errno set, if the file cannot be written.
bool causal_log_open(const char *path);

// Each is false if the record could not be written, and the agent's log then says why.
bool causal_log_experiment(const struct coz_experiment *experiment);
bool causal_log_samples(void);

// A whole sentence for the user. It goes to the agent's log too.
void causal_log_message(const char *message);

// Does nothing if the file is not open.
void causal_log_close(const char *reason);

#endif
