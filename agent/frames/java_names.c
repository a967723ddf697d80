#include "agent/frames/java_names.h"

#include "agent/base/context.h"
#include "classfile/format/descriptor.h"
#include "runtime/options/rules.h"

#include <ctype.h>

#define LAMBDA "$$Lambda"

bool java_names_is_lambda(struct bytes class_name) {
    return class_name.data && memmem(class_name.data, class_name.length, LAMBDA, strlen(LAMBDA));
}

struct bytes java_names_of_signature(const char *signature) {
    struct bytes name = bytes_of(signature);
    return signature[0] == 'L' ? (struct bytes){name.data + 1, name.length - 2} : name;
}

char *java_names_class(struct arena *arena, struct bytes name) {
    char *text = bytes_to_utf8(arena, name);
    for (char *at = text; at && (at = strchr(at, '/'));)
        *at = '.';
    return text;
}

struct bytes java_names_without_address(struct bytes class_name) {
    // From JDK 17 on no class is anonymous, and one that an obfuscator has called `app/1` keeps its name.
    const char *separators = jvm.release < 17 ? "./" : ".";
    struct bytes name = class_name;
    size_t end = name.length;
    while (end > 0 && (isxdigit(name.data[end - 1]) || name.data[end - 1] == 'x'))
        end--;
    if (end > 1 && end < name.length && isdigit(name.data[end]) && strchr(separators, name.data[end - 1]))
        name.length = end - 1;
    return name;
}

static char *stable_class(struct arena *arena, const struct options *options, struct bytes name) {
    char *text = java_names_class(arena, java_names_without_address(name));
    if (!text)
        return NULL;
    char *serial = strstr(text, LAMBDA "$");
    if (serial) {
        serial += strlen(LAMBDA);
        if (serial[1 + strspn(serial + 1, "0123456789")] == '\0')
            *serial = '\0';
    }
    rules_aggregate(options, text);
    return text;
}

static const char *primitive_name(uint8_t letter) {
    static const char letters[] = "ZBCSIJFD";
    static const char *const primitives[] = {"boolean", "byte", "char", "short", "int", "long", "float", "double"};
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? primitives[found - letters] : "?";
}

// `type` is a field descriptor.
static void append_type(struct buffer *out, const struct options *options, struct bytes type, bool with_package) {
    size_t dimensions = 0;
    while (dimensions + 1 < type.length && type.data[dimensions] == '[')
        dimensions++;
    const char *element = primitive_name(type.data[dimensions]);
    if (type.data[dimensions] == 'L' && type.length >= dimensions + 2)
        element =
            stable_class(out->arena, options, (struct bytes){type.data + dimensions + 1, type.length - dimensions - 2});
    if (!element) {
        out->failed = true;
        return;
    }
    const char *dot = with_package ? NULL : strrchr(element, '.');
    buffer_append(out, bytes_of(dot ? dot + 1 : element));
    while (dimensions--)
        buffer_append(out, bytes_of("[]"));
}

static char *finish(struct buffer *out) {
    buffer_u1(out, 0);
    return out->failed ? NULL : (char *)out->data;
}

char *java_names_type(struct arena *arena, const struct options *options, struct bytes type, bool add_dimension) {
    struct buffer out = {.arena = arena};
    if (bytes_start_with(type, "[")) {
        append_type(&out, options, type, true);
    } else {
        const char *name = stable_class(arena, options, type);
        if (!name)
            return NULL;
        buffer_append(&out, bytes_of(name));
    }
    if (add_dimension)
        buffer_append(&out, bytes_of("[]"));
    return finish(&out);
}

char *java_names_method(struct arena *arena, const struct options *options, const struct member *method) {
    const char *owner = java_names_type(arena, options, method->owner, false);
    const char *name = bytes_to_utf8(arena, method->name);
    if (!owner || !name)
        return NULL;
    struct buffer out = {.arena = arena};
    buffer_append(&out, bytes_of(owner));
    buffer_u1(&out, '.');
    buffer_append(&out, bytes_of(name));
    if (method->descriptor.length && rules_shows_signature(options, owner, name)) {
        struct cursor parameters = {.source = method->descriptor};
        struct bytes type;
        buffer_u1(&out, '(');
        for (size_t count = 0; descriptor_next_parameter(&parameters, &type); count++) {
            if (count)
                buffer_u1(&out, ',');
            append_type(&out, options, type, false);
        }
        buffer_u1(&out, ')');
    }
    return finish(&out);
}
