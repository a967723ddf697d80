// The JVM's variables that it neither exports nor describes, from the symbol table in its library's file. The usual
// builds keep that table for their crash logs.
#ifndef JTALLY_AGENT_JVM_VM_SYMBOLS_H
#define JTALLY_AGENT_JVM_VM_SYMBOLS_H

#include <stddef.h>

struct vm_symbol {
    const char *name; // mangled
    size_t size;
    const void *address; // set if there is a variable of that name and size
};

// Reads the whole table, which takes a millisecond or two.
void vm_symbols_find(struct vm_symbol *symbols, size_t count);

#endif
