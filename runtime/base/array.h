// Arrays that grow, and that report it when memory runs out: utarray.h would exit the process.
// An array is a pointer and a count, both zero at first, and is released with free. Its capacity follows from its
// count, so only these macros may allocate it or raise the count. They evaluate `items` and `count` more than once.
#ifndef JTALLY_RUNTIME_BASE_ARRAY_H
#define JTALLY_RUNTIME_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

// Adds a value at the end. False when memory runs out: the array is then as it was, and the value is not evaluated.
#define ARRAY_APPEND(items, count, ...)                                                          \
    (array_resize((void *)&(items), count, (size_t)(count) + 1, sizeof(__typeof__(*(items)))) && \
     ((items)[count] = (__VA_ARGS__), ++(count)))

// Sets the count. New items are zero, and spare memory is given back. False as above, but never when shrinking.
#define ARRAY_RESIZE(items, count, wanted)                                          \
    (array_resize((void *)&(items), count, wanted, sizeof(__typeof__(*(items)))) && \
     ((count) = (__typeof__(count))(wanted), true))

// For the macros. `place` is the address of the pointer.
bool array_resize(void *place, size_t count, size_t wanted, size_t item_size);

#endif
