#include "agent/jvm/hotspot.h"

#include <dlfcn.h>
#include <string.h>

typedef jclass find_class_function(JNIEnv *, const char *, jboolean, jobject, jclass);

// One of the arrays that describe the JVM's C++ types. Exported variables give its layout.
struct vm_table {
    const char *entries;
    uint64_t stride, type_name;
};

static void *library;
static struct vm_table fields, types;
static uint64_t field_name, field_offset, field_address, type_size;
static find_class_function *find_class;

static bool read_export(const char *name, void *value) {
    const void *address = dlsym(library, name);
    if (address)
        memcpy(value, address, sizeof(uint64_t));
    return address != NULL;
}

static const char *string_at(const char *entry, uint64_t offset) {
    const char *text = NULL;
    memcpy((void *)&text, entry + offset, sizeof text);
    return text;
}

void (*hotspot_function(const char *name))(void) {
    void *address = dlsym(library, name);
    void (*function)(void) = NULL;
    memcpy((void *)&function, (void *)&address, sizeof function);
    return function;
}

bool hotspot_open(JavaVM *vm) {
    // A program that embeds the JVM may have kept its symbols out of the global scope.
    Dl_info where;
    if (!library && dladdr(*vm, &where))
        library = dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return false;
    find_class = (find_class_function *)hotspot_function("JVM_FindClassFromCaller");
    if (!find_class) // its name since JDK 26, which has no use for the last argument
        find_class = (find_class_function *)hotspot_function("JVM_FindClassFromLoader");
    return find_class && read_export("gHotSpotVMStructs", (void *)&fields.entries) &&
           read_export("gHotSpotVMStructEntryArrayStride", &fields.stride) &&
           read_export("gHotSpotVMStructEntryTypeNameOffset", &fields.type_name) &&
           read_export("gHotSpotVMStructEntryFieldNameOffset", &field_name) &&
           read_export("gHotSpotVMStructEntryOffsetOffset", &field_offset) &&
           read_export("gHotSpotVMStructEntryAddressOffset", &field_address) &&
           read_export("gHotSpotVMTypes", (void *)&types.entries) &&
           read_export("gHotSpotVMTypeEntryArrayStride", &types.stride) &&
           read_export("gHotSpotVMTypeEntryTypeNameOffset", &types.type_name) &&
           read_export("gHotSpotVMTypeEntrySizeOffset", &type_size);
}

// Copies the eight bytes at `column` of the entry for this type, and field if one is given.
static bool look_up(const struct vm_table *table, const char *type, const char *field, uint64_t column, void *value) {
    for (const char *entry = table->entries; string_at(entry, table->type_name); entry += table->stride) {
        if (strcmp(string_at(entry, table->type_name), type) == 0 &&
            (!field || strcmp(string_at(entry, field_name), field) == 0)) {
            memcpy(value, entry + column, sizeof(uint64_t));
            return true;
        }
    }
    return false;
}

int64_t hotspot_offset(const char *type, const char *field) {
    int64_t offset = -1;
    look_up(&fields, type, field, field_offset, &offset);
    return offset;
}

int64_t hotspot_size(const char *type) {
    int64_t size = -1;
    look_up(&types, type, NULL, type_size, &size);
    return size;
}

void *hotspot_static(const char *type, const char *field) {
    void *address = NULL;
    look_up(&fields, type, field, field_address, (void *)&address);
    return address;
}

int32_t hotspot_constant(const char *name) {
    struct vm_table constants;
    uint64_t value_at = 0;
    int32_t value[2] = {-1}; // the entry's padding follows it
    if (read_export("gHotSpotVMIntConstants", (void *)&constants.entries) &&
        read_export("gHotSpotVMIntConstantEntryArrayStride", &constants.stride) &&
        read_export("gHotSpotVMIntConstantEntryNameOffset", &constants.type_name) &&
        read_export("gHotSpotVMIntConstantEntryValueOffset", &value_at))
        look_up(&constants, name, NULL, value_at, value);
    return value[0];
}

void *hotspot_flag(const char *name, bool if_default) {
    enum {
        ORIGIN_MASK = 15
    };
    uint64_t size = 0;
    const char *type = look_up(&types, "JVMFlag", NULL, type_size, &size) ? "JVMFlag" : "Flag";
    const char *const *flags = (const char *const *)hotspot_static(type, "flags");
    const size_t *count = hotspot_static(type, "numFlags");
    int64_t name_at = hotspot_offset(type, "_name");
    int64_t value_at = hotspot_offset(type, "_addr");
    int64_t origin_at = hotspot_offset(type, "_flags");
    if (!look_up(&types, type, NULL, type_size, &size) || !flags || !count || name_at < 0 || value_at < 0 ||
        origin_at < 0)
        return NULL;
    for (const char *flag = *flags; flag < *flags + *count * size; flag += size) {
        const char *flag_name = string_at(flag, (uint64_t)name_at);
        if (!flag_name || strcmp(flag_name, name) != 0)
            continue;
        int32_t origin = 0;
        memcpy(&origin, flag + origin_at, sizeof origin);
        return if_default && (origin & ORIGIN_MASK) ? NULL : (void *)string_at(flag, (uint64_t)value_at);
    }
    return NULL;
}

const char *hotspot_argument(const char *prefix) {
    const char *const *const *arguments = (const char *const *const *)hotspot_static("Arguments", "_jvm_args_array");
    const int *count = hotspot_static("Arguments", "_num_jvm_args");
    for (int i = arguments && count ? *count - 1 : -1; i >= 0; i--)
        if (strncmp((*arguments)[i], prefix, strlen(prefix)) == 0)
            return (*arguments)[i];
    return NULL;
}

jclass hotspot_find_class(JNIEnv *jni, const char *name, jobject loader) {
    return find_class(jni, name, JNI_FALSE, loader, NULL);
}

bool hotspot_is_on(const char *flag) {
    const bool *value = hotspot_flag(flag, false);
    return value && *value;
}
