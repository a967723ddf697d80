// Reads the frames that a virtual thread has in the heap.
//
// When a virtual thread waits, the JVM moves its frames into chunks in the heap, and afterwards brings them back only
// as they are returned to. A concurrent collector can move a chunk while it is read, and then the reading breaks off.
#ifndef JTALLY_AGENT_JVM_WALK_FROZEN_FRAMES_H
#define JTALLY_AGENT_JVM_WALK_FROZEN_FRAMES_H

#include "agent/jvm/walk/machine.h"

#include <jni.h>

struct frozen_cursor {
    struct machine_frame frame;
    uintptr_t chunk, end;
};

enum frozen_step {
    FROZEN_AT_FRAME,
    FROZEN_NO_MORE,
    FROZEN_UNREADABLE,
};

// On any JVM thread, after vm_layout_read. It takes effect only once the program has made a virtual thread, so call it
// whenever a thread starts. It initialises no class.
void frozen_frames_prepare(JNIEnv *jni);
bool frozen_frames_are_readable(void);

// These are safe in a signal handler, and with any address. The first is for a carrier, and the second for the newest
// chunk of a thread that has none.
enum frozen_step frozen_frames_first(uintptr_t vm_thread, struct frozen_cursor *cursor);
enum frozen_step frozen_frames_first_in(uintptr_t chunk, struct frozen_cursor *cursor);
enum frozen_step frozen_frames_next(struct frozen_cursor *cursor);

#endif
