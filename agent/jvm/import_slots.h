// Changes the slots through which libraries call what they import, and lists each change to be undone. Other profilers
// change the same slots, and the protection of their pages.
#ifndef JTALLY_AGENT_JVM_IMPORT_SLOTS_H
#define JTALLY_AGENT_JVM_IMPORT_SLOTS_H

#include <stdbool.h>

// Both return whether the slot is now as asked. Neither overwrites another replacement. `name` must last.
bool import_slots_fill(void **slot, const char *name, void *replacement);
bool import_slots_restore(void **slot, const void *replacement);

#endif
