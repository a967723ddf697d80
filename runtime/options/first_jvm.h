// Decides which of the JVMs under one `jtally run` is the first, and so earns the plain file names and the port.
//
// The run's token holds a name of its own, and says how its report files looked when it began. A JVM is the first if no
// other holds that name as an abstract socket, and none has written those files since. So nothing is needed on disk,
// and nothing is left behind by a command that starts no JVM.
#ifndef JTALLY_RUNTIME_OPTIONS_FIRST_JVM_H
#define JTALLY_RUNTIME_OPTIONS_FIRST_JVM_H

#include "runtime/options/options.h"

// To be freed. NULL when memory runs out.
char *first_jvm_token(const struct options *options);

// The claim lasts until this process ends.
bool first_jvm_claim(const struct options *options, const char *token);

#endif
