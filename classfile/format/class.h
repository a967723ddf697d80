// A class file, parsed just far enough to replace the code of its methods. Everything else is copied as bytes.
// The version number is never a reason to refuse a class.
#ifndef CLASSFILE_FORMAT_CLASS_H
#define CLASSFILE_FORMAT_CLASS_H

#include "classfile/format/pool.h"
#include "classfile/format/source_map.h"

enum class_status {
    CLASS_OK,
    CLASS_TOO_LARGE, // a limit of the class-file format
    CLASS_MALFORMED,
    CLASS_NO_MEMORY,
};

enum access_flag {
    ACCESS_PUBLIC = 0x0001,
    ACCESS_PRIVATE = 0x0002,
    ACCESS_PROTECTED = 0x0004,
    ACCESS_STATIC = 0x0008,
    ACCESS_FINAL = 0x0010,
    ACCESS_SYNCHRONIZED = 0x0020,
    ACCESS_BRIDGE = 0x0040,
    ACCESS_NATIVE = 0x0100,
    ACCESS_INTERFACE = 0x0200,
    ACCESS_ABSTRACT = 0x0400,
    ACCESS_SYNTHETIC = 0x1000,
    ACCESS_MODULE = 0x8000,
};

// A counted list of attributes whose lengths have been checked.
struct attributes {
    uint16_t count;
    struct bytes bytes;
};

struct attribute {
    uint16_t name_index;
    struct bytes name, body;
};

struct method {
    uint16_t access;
    struct bytes name, descriptor;
    struct attributes attributes;
    struct bytes code;     // the body of the Code attribute; data is NULL if there is none
    struct bytes new_code; // set by code_assemble; zero it to go back to the original
};

// The latest failure.
struct class_error {
    enum class_status status;
    const char *reason;          // a string constant
    const struct method *method; // or NULL
    size_t offset;               // in the method's bytecode, or else in the file
};

// Holds pointers to itself and into the parsed bytes: do not move the one or free the other.
struct class_file {
    struct arena arena;   // lives until class_release; callers may use it too
    struct arena scratch; // lives until the next code_decode
    struct bytes source;
    uint16_t minor_version, major_version;
    struct pool pool;
    uint16_t access;
    uint16_t this_index;
    struct bytes name, super_name; // as in java/lang/String; no super_name for Object and modules
    uint16_t interface_count;
    struct bytes interfaces; // two bytes of pool index each
    uint16_t method_count;
    struct method *methods;
    struct attributes attributes;
    uint16_t bootstrap_count;
    const uint8_t **bootstraps;
    size_t frame_growth;                 // bytes that assembling has added to StackMapTables
    const struct source_map *source_map; // if the caller sets it, decoded instructions get the lines of the source
    struct class_error error;
};

// An invokedynamic call site.
struct call_site {
    struct member bootstrap;
    struct bytes name, descriptor;
    struct bytes arguments; // the static arguments: two bytes of pool index each
};

// Call class_release afterwards, whatever the result.
enum class_status class_parse(struct class_file *file, struct bytes source);
void class_release(struct class_file *file);

// class_write fills exactly class_size bytes, and cannot fail.
size_t class_size(const struct class_file *file);
void class_write(const struct class_file *file, uint8_t *out);
// The same into the class's own arena; {NULL, 0} if memory runs out.
struct bytes class_bytes(struct class_file *file);

// False if `index` is not a sound InvokeDynamic entry.
bool class_call_site(const struct class_file *file, uint32_t index, struct call_site *site);

struct attributes class_read_attributes(struct cursor *cursor);
// Steps a cursor over `attributes.bytes`; false at the end.
bool class_next_attribute(const struct class_file *file, struct cursor *cursor, struct attribute *attribute);
// The body of the first attribute with this name, or {NULL, 0}.
struct bytes class_find_attribute(const struct class_file *file, struct attributes attributes, const char *name);

// Record a failure in `file->error`, and return its status.
enum class_status class_fail(struct class_file *file, struct class_error error);
enum class_status class_out_of_memory(struct class_file *file);

// `file->error` in UTF-8, as in "method run()V, offset 12: a jump lands inside an instruction". Lives until
// class_release, and is never NULL.
const char *class_error_text(struct class_file *file);
// The same for "method run()V" alone.
const char *class_method_text(struct class_file *file, const struct method *method);

#endif
