// What an attach will cost a running program.
#ifndef JTALLY_TOOLS_JVM_SLOWDOWN_H
#define JTALLY_TOOLS_JVM_SLOWDOWN_H

#include "runtime/options/options.h"
#include "tools/jvm/process.h"

// Says what to expect and names the gentler choice, if these options will slow this JVM.
void slowdown_warn(const struct target *target, const struct options *options);

#endif
