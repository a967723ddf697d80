// A shared library calls an imported function through a slot, which a relocation names and the loader fills.
#include "agent/jvm/imports.h"

#include "agent/base/context.h"
#include "agent/jvm/import_slots.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static uintptr_t dynamic_value(const struct link_map *library, Elf64_Sxword tag) {
    const Elf64_Dyn *entry = library->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// glibc has added the library's base to these addresses, and other loaders have not.
static const void *dynamic_table(const struct link_map *library, Elf64_Sxword tag) {
    uintptr_t address = dynamic_value(library, tag);
    return (const void *)(address < library->l_addr ? library->l_addr + address : address);
}

static bool switch_slot(void **slot, const struct import_wrapper *wrapper, bool on) {
    void *replacement = (void *)wrapper->wrapper;
    return on ? import_slots_fill(slot, wrapper->name, replacement) : import_slots_restore(slot, replacement);
}

// What has become of a function's slots. The results of several are joined with `|`.
enum {
    SLOT_CHANGED = 1,
    SLOT_REFUSED = 2,
};

static int redirect_in(const struct link_map *library, Elf64_Sxword table_tag, Elf64_Sxword size_tag,
                       const struct import_wrapper *wrapper, bool on) {
    const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    const Elf64_Rela *relocations = dynamic_table(library, table_tag);
    size_t count = dynamic_value(library, size_tag) / sizeof *relocations;
    int outcome = 0;
    for (size_t i = 0; i < count; i++) {
        size_t symbol = ELF64_R_SYM(relocations[i].r_info);
        if (symbol && strcmp(names + symbols[symbol].st_name, wrapper->name) == 0)
            outcome |= switch_slot((void **)(library->l_addr + relocations[i].r_offset), wrapper, on) ? SLOT_CHANGED
                                                                                                      : SLOT_REFUSED;
    }
    return outcome;
}

// A library that was built with -fno-plt has its functions' slots among those of its data.
static int redirect(const struct link_map *library, const struct import_wrapper *wrapper, bool on) {
    int as_function = redirect_in(library, DT_JMPREL, DT_PLTRELSZ, wrapper, on);
    return redirect_in(library, DT_RELA, DT_RELASZ, wrapper, on) | as_function;
}

// NULL if it is not loaded. The JDK never unloads its own libraries.
static const struct link_map *find_library(const char *name) {
    Dl_info where;
    struct link_map *library = NULL;
    void *handle = name ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!name)
        dladdr1(*jvm.vm, &where, (void **)&library, RTLD_DL_LINKMAP);
    if (handle) {
        dlinfo(handle, RTLD_DI_LINKMAP, (void *)&library);
        dlclose(handle);
    }
    return library;
}

bool imports_redirect(const char *name, void (*replacement)(void)) {
    const struct link_map *library = find_library(NULL);
    return library && (redirect(library, &(struct import_wrapper){name, replacement}, true) & SLOT_CHANGED);
}

size_t imports_wrap(const char *library_name, const struct import_wrapper *wrappers, bool on) {
    const struct link_map *library = find_library(library_name);
    size_t count = 0;
    for (; library && wrappers->name; wrappers++)
        count += (redirect(library, wrappers, on) & SLOT_CHANGED) != 0;
    return count;
}

// The slots of a library with relocations in its code may share their pages with code, which must stay executable.
static bool relocates_code(const struct link_map *library) {
    const Elf64_Dyn *entry = library->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != DT_TEXTREL)
        entry++;
    return entry->d_tag == DT_TEXTREL || (dynamic_value(library, DT_FLAGS) & DF_TEXTREL);
}

bool imports_wrap_in_order(void *handle, const struct import_wrapper *wrappers) {
    struct link_map *library = NULL;
    if (dlinfo(handle, RTLD_DI_LINKMAP, (void *)&library) != 0 || relocates_code(library))
        return false;
    while (wrappers->name && !(redirect(library, wrappers, true) & SLOT_REFUSED))
        wrappers++;
    return !wrappers->name;
}
