// What the bytecode of a row's location is written to do, where that matters to a finding. Profiles hold these names.
#ifndef JTALLY_RUNTIME_MODEL_IDIOM_H
#define JTALLY_RUNTIME_MODEL_IDIOM_H

#define IDIOM_APPEND_IN_LOOP "append-in-loop"
#define IDIOM_LOG_MESSAGE "log-message"
#define IDIOM_VARARGS "varargs"
#define IDIOM_READ_BUFFER "read-buffer"

#endif
