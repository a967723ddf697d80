// A frame of a stack, the part that it plays there, and the one rule for which frame is charged.
#ifndef JTALLY_RUNTIME_STACKS_FRAME_H
#define JTALLY_RUNTIME_STACKS_FRAME_H

#include "runtime/base/packages.h"
#include "runtime/model/row_key.h"

enum frame_role {
    FRAME_UNKNOWN,
    FRAME_PROGRAM, // the user's code, or a location such as <JVM> that takes its own figures
    FRAME_TRACKED, // the user's code too, but `track=` passes all that happens below it to its caller
    FRAME_LAMBDA,  // the class of one of the user's lambdas
    FRAME_JDK,
    FRAME_LIBRARY,
    FRAME_LIBRARY_LAMBDA,
    FRAME_GENERATED, // by the JDK, for a method handle; Java's own stack traces leave it out
    FRAME_AGENT,     // takes its own figures, even under `track=`
    FRAME_DETAIL,    // says more about the frame after it, as a stub's name does
};

struct frame {
    struct place place;
    enum frame_role role;
};

static inline bool frame_is_users(enum frame_role role) {
    return role == FRAME_PROGRAM || role == FRAME_TRACKED || role == FRAME_LAMBDA;
}

// Every measure goes to the nearest frame of the user's code or, under `track=`, to the nearest beyond the outermost
// tracked one. Probes keep to the same rule as the program runs (classfile/instrument/callers.c).
// All zero is the state before the first frame.
struct charge {
    bool has_frame;
    bool is_settled; // unless a tracked frame comes
    bool is_agents;
};

// Hears the frames of a stack, leaf first. The last one for which it returns true is charged. Safe in a signal handler.
bool charge_offer(struct charge *charge, enum frame_role role);
// The position of the frame that is charged, or `depth`.
size_t frames_charged(const struct frame *const *frames, size_t depth);

// The site, the caller and the library method of a stack. With `label`, a stack of library code alone is charged to its
// library, whose name is written there. Without, it goes to its running method.
struct row_key frames_row_key(const struct frame *const *frames, size_t depth, char label[PACKAGES_LABEL_SIZE]);

#endif
