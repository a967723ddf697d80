// Gives each method name a number, from inside signal handlers on any number of threads.
//
// A name is copied while its method is on the stack. So nothing of the JVM's is read later, when the class may be gone.
#ifndef JTALLY_AGENT_FRAMES_METHOD_NUMBERS_H
#define JTALLY_AGENT_FRAMES_METHOD_NUMBERS_H

#include "agent/jvm/walk/vm_method.h"
#include "classfile/format/pool.h"
#include "runtime/stacks/frame.h"

enum {
    METHOD_NUMBERS_NONE = 0,
    METHOD_NUMBERS_MOST = 1 << 16,
};

struct method_numbers;

// NULL when memory runs out.
struct method_numbers *method_numbers_new(void);
void method_numbers_free(struct method_numbers *numbers);

// METHOD_NUMBERS_NONE if the name is new and there is no room for it. It never waits or allocates.
uint16_t method_numbers_find(struct method_numbers *numbers, const struct vm_method_name *name);

// Only the first `length` bytes of its text are there.
const struct vm_method_name *method_numbers_name(const struct method_numbers *numbers, uint16_t number);
// FRAME_UNKNOWN until a thread that can work the role out has set it.
enum frame_role method_numbers_role(const struct method_numbers *numbers, uint16_t number);
void method_numbers_set_role(struct method_numbers *numbers, uint16_t number, enum frame_role role);
// Points into the name.
struct member method_numbers_member(const struct vm_method_name *name);

#endif
