// Reads HotSpot's own record of a method. It is only sure to last while the method is on the reading thread's stack.
//
// Everything here is safe in a signal handler, and with any address.
#ifndef JTALLY_AGENT_JVM_WALK_VM_METHOD_H
#define JTALLY_AGENT_JVM_WALK_VM_METHOD_H

#include <jni.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct vm_method {
    uintptr_t constant_part, pool;
    uintptr_t code;
    size_t code_size;
};

enum {
    VM_METHOD_NAME_BYTES = 1016
};

// As the class file spells them: the class, the method and its descriptor, each with a zero after it.
struct vm_method_name {
    uint16_t length;
    bool of_jdk_loader;
    _Alignas(uint64_t) char text[VM_METHOD_NAME_BYTES];
};

// Lets vm_method_name know the classes of the platform loader, which is a global reference.
void vm_method_set_platform_loader(jobject loader);

// False if there is no method at this address.
bool vm_method_open(uintptr_t address, struct vm_method *method);

// A name that does not fit is cut and ends in a hash, and a descriptor is left empty. A hidden class's name loses its
// address.
void vm_method_name(const struct vm_method *method, struct vm_method_name *name);

bool vm_method_is_named(const struct vm_method *method, const char *name);

// The line of a bytecode, or 0 if the class does not say.
uint16_t vm_method_line(const struct vm_method *method, size_t bytecode_index);

#endif
