#include "agent/jvm/walk/vm_method.h"

#include "agent/jvm/walk/packed_numbers.h"

#include <stdatomic.h>
#include <string.h>

enum {
    UTF8_TAG = 1,
    HAS_LINE_TABLE = 1,
    END_OF_LINES = 0,
    LONG_LINE_ENTRY = 0xFF,
    MOST_LINE_ENTRIES = 65536,
    LONGEST_CLASS = 600,
    LONGEST_METHOD = 250,
    HASH_DIGITS = 16,
    HANDLE_TAG_BITS = 3,
};

static _Atomic uintptr_t platform_loader_handle, platform_loader_data;

void vm_method_set_platform_loader(jobject loader) {
    platform_loader_handle = (uintptr_t)loader & ~(uintptr_t)HANDLE_TAG_BITS;
}

// The symbol that a field of the method names by its index in the constant pool, or 0.
static uintptr_t symbol_of(const struct vm_method *method, uintptr_t index_field) {
    uintptr_t index = peek(method->constant_part + index_field, sizeof(uint16_t));
    uintptr_t tags = peek_pointer(method->pool + vm_layout.pool.tags) + vm_layout.pool.tag_data;
    if ((int32_t)index >= peek_int(method->pool + vm_layout.pool.length) || peek(tags + index, 1) != UTF8_TAG)
        return 0;
    return peek_pointer(method->pool + vm_layout.pool.bytes + index * sizeof(uintptr_t));
}

static size_t symbol_length(uintptr_t symbol) {
    return symbol ? peek(symbol + vm_layout.symbol.length, sizeof(uint16_t)) : 0;
}

static bool may_be_pointer(uintptr_t address) {
    return address > UINT16_MAX && address % sizeof address == 0;
}

bool vm_method_open(uintptr_t address, struct vm_method *method) {
    if (!may_be_pointer(address))
        return false;
    method->constant_part = peek_pointer(address + vm_layout.method.constant_part);
    if (!may_be_pointer(method->constant_part))
        return false;
    method->pool = peek_pointer(method->constant_part + vm_layout.method.pool);
    method->code = method->constant_part + vm_layout.method.constant_part_bytes;
    method->code_size = peek(method->constant_part + vm_layout.method.code_size, sizeof(uint16_t));
    if (!may_be_pointer(method->pool))
        return false;
    uintptr_t descriptor = symbol_of(method, vm_layout.method.descriptor_index);
    return descriptor && peek(descriptor + vm_layout.symbol.body, 1) == '(';
}

// The two handles can differ for a moment while a collector moves the loader, so a match is remembered.
static bool is_of_jdk_loader(uintptr_t type) {
    uintptr_t data = peek_pointer(type + vm_layout.type.loader_data);
    if (data == platform_loader_data)
        return true;
    uintptr_t loader = peek_pointer(data + vm_layout.type.loader);
    if (vm_layout.release > 8)
        loader = peek_pointer(loader);
    if (loader && loader != peek_pointer(platform_loader_handle))
        return false;
    if (loader)
        platform_loader_data = data;
    return true;
}

static void append_symbol(struct vm_method_name *name, uintptr_t symbol, size_t length) {
    peek_bytes(name->text + name->length, symbol + vm_layout.symbol.body, length);
    name->text[name->length + length] = '\0';
    name->length = (uint16_t)(name->length + length + 1);
}

// A name that is cut ends in a hash of the whole, so that two of them stay apart.
static void append_name(struct vm_method_name *name, uintptr_t symbol, size_t longest) {
    size_t length = symbol_length(symbol);
    append_symbol(name, symbol, length < longest ? length : longest);
    if (length <= longest)
        return;
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ peek(symbol + vm_layout.symbol.body + i, 1)) * 0x100000001B3U;
    char *end = name->text + name->length - 1;
    char *mark = end - HASH_DIGITS - 1;
    while ((*mark & 0xC0) == 0x80) // within a character
        mark--;
    for (*mark++ = '~'; mark < end; hash = hash << 4 | hash >> 60)
        *mark++ = "0123456789abcdef"[hash >> 60];
}

// HotSpot ends a hidden class's name with `+0xADDRESS`. Only the dot of its public form is kept, to mark it.
static void drop_address(struct vm_method_name *name) {
    char *plus = memrchr(name->text, '+', name->length);
    if (plus && strncmp(plus, "+0x", strlen("+0x")) == 0) {
        memcpy(plus, ".0", sizeof ".0");
        name->length = (uint16_t)(plus + sizeof ".0" - name->text);
    }
}

void vm_method_name(const struct vm_method *method, struct vm_method_name *name) {
    uintptr_t type = peek_pointer(method->pool + vm_layout.pool.holder);
    uintptr_t owner = peek_pointer(type + vm_layout.type.name);
    uintptr_t own_name = symbol_of(method, vm_layout.method.name_index);
    uintptr_t descriptor = symbol_of(method, vm_layout.method.descriptor_index);
    name->length = 0;
    name->of_jdk_loader = is_of_jdk_loader(type);
    append_name(name, owner, LONGEST_CLASS);
    drop_address(name);
    append_name(name, own_name, LONGEST_METHOD);
    size_t length = symbol_length(descriptor);
    append_symbol(name, descriptor, name->length + length < sizeof name->text ? length : 0);
}

bool vm_method_is_named(const struct vm_method *method, const char *name) {
    uintptr_t symbol = symbol_of(method, vm_layout.method.name_index);
    size_t length = strlen(name);
    if (symbol_length(symbol) != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (peek(symbol + vm_layout.symbol.body + i, 1) != (uint8_t)name[i])
            return false;
    return true;
}

// The table follows the bytecode. Each entry gives its distance from the one before, mostly in a single byte.
uint16_t vm_method_line(const struct vm_method *method, size_t bytecode_index) {
    if (!(peek(method->constant_part + vm_layout.method.flags, 1) & HAS_LINE_TABLE))
        return 0;
    uintptr_t at = method->code + method->code_size;
    int64_t start = 0;
    int64_t line = 0;
    int64_t best_start = 0;
    int64_t best_line = 0;
    for (size_t i = 0; i < MOST_LINE_ENTRIES; i++) {
        int64_t entry = (int64_t)peek(at++, 1);
        if (entry == END_OF_LINES)
            break;
        start += entry == LONG_LINE_ENTRY ? packed_signed(&at) : entry >> 3;
        line += entry == LONG_LINE_ENTRY ? packed_signed(&at) : entry & 7;
        if (start <= (int64_t)bytecode_index && start >= best_start) {
            best_start = start;
            best_line = line;
        }
    }
    return (uint16_t)best_line;
}
