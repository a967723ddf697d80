// What the JVM's flags say about class data sharing (CDS) archives and AOT caches.
#ifndef JTALLY_AGENT_JVM_ARCHIVES_H
#define JTALLY_AGENT_JVM_ARCHIVES_H

#include <stdbool.h>

// The flag that makes this JVM write an archive or a cache, or NULL. HotSpot can crash while it writes one, if an agent
// has changed the JDK's classes.
const char *archives_writing_flag(void);

// A hook that sees the first classes load turns sharing off. Returns whether the JVM would then fail, or complain on
// its standard output. Only from Agent_OnLoad.
bool archives_must_stay_shared(void);

// On JDK 8, sharing hides classes from an agent, so this makes the JVM do without. Only from Agent_OnLoad.
void archives_waive_on_jdk_8(void);

#endif
