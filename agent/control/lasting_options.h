// The classes of a JVM that started with the agent keep their probes for good. So the options that shaped those probes
// hold for every later attach too.
#ifndef JTALLY_AGENT_CONTROL_LASTING_OPTIONS_H
#define JTALLY_AGENT_CONTROL_LASTING_OPTIONS_H

#include "runtime/options/options.h"

// As the JVM starts; it does nothing unless the probes are permanent. False when memory runs out.
bool lasting_options_remember(const struct options *options);

// As options_parse, but a lasting option that is not given has its first value, and one with another is refused.
struct options *lasting_options_parse(const char *text, const char *directory, struct problem *problem);

#endif
