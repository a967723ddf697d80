// Turns names as class files spell them into the names that reports show.
#ifndef JTALLY_AGENT_FRAMES_JAVA_NAMES_H
#define JTALLY_AGENT_FRAMES_JAVA_NAMES_H

#include "classfile/format/pool.h"
#include "runtime/options/options.h"

// Results live in the arena, and are NULL when memory runs out.

// `java/util/Map$Entry` as `java.util.Map$Entry`, whole, for matching against options.
char *java_names_class(struct arena *arena, struct bytes name);

// These drop whatever would differ from run to run: serial numbers and addresses.
// `type` is spelt as in a Class constant: `[[I` gives `int[][]`.
char *java_names_type(struct arena *arena, const struct options *options, struct bytes type, bool add_dimension);
// The descriptor may be missing, unless `signature` asks for it.
char *java_names_method(struct arena *arena, const struct options *options, const struct member *method);

// The class's name within a JVMTI class signature.
struct bytes java_names_of_signature(const char *signature);

// A hidden class's name ends in `.0xADDRESS`, and an anonymous one's in `/NUMBER` or `/0xADDRESS`.
struct bytes java_names_without_address(struct bytes class_name);

// Whether the JDK made this class for a lambda or a method reference.
bool java_names_is_lambda(struct bytes class_name);

#endif
