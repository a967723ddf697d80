/* Builds a file into the binary, so that the agent and the command each stay one file. */
#ifndef JTALLY_RUNTIME_BASE_EMBED_H
#define JTALLY_RUNTIME_BASE_EMBED_H

#include <stddef.h>

/*
 * At file scope, defines `name` as the bytes of the file at `path`, followed by a NUL that EMBED_SIZE leaves out.
 * The path starts at the project's root or at the build folder. A rules.mk must make the object depend on the file.
 */
#define EMBED_FILE(name, path)                                                                            \
    __asm__(".pushsection .rodata\n"                                                                      \
            ".globl " #name ", " #name "_end\n"                                                           \
            ".hidden " #name ", " #name "_end\n" #name ": .incbin \"" path "\"\n" #name "_end: .byte 0\n" \
            ".popsection");                                                                               \
    __attribute__((visibility("hidden"))) extern const char(name)[], name##_end[]

#define EMBED_SIZE(name) ((size_t)(name##_end - (name)))

#endif
