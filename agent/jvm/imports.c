// A shared library calls an imported function through a slot, which a relocation names and the loader fills.
#include "agent/jvm/imports.h"

#include "agent/base/context.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct protection_search {
    uintptr_t page, page_size;
    bool read_only;
};

// The loader protects the whole pages of this segment once it has filled them.
static int find_protection(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    struct protection_search *search = context;
    for (const Elf64_Phdr *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum;
         segment++) {
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        search->read_only |= segment->p_type == PT_GNU_RELRO && search->page + search->page_size > start &&
                             search->page + search->page_size <= start + segment->p_memsz;
    }
    return search->read_only;
}

static bool fill_slot(uintptr_t slot, void (*function)(void)) {
    struct protection_search search = {.page_size = (uintptr_t)getpagesize()};
    search.page = slot & ~(search.page_size - 1);
    dl_iterate_phdr(find_protection, &search);
    if (search.read_only && mprotect((void *)search.page, search.page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n((uintptr_t *)slot, (uintptr_t)function, __ATOMIC_RELEASE);
    if (search.read_only)
        mprotect((void *)search.page, search.page_size, PROT_READ);
    return true;
}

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

static bool redirect_in(const struct link_map *library, Elf64_Sxword table_tag, Elf64_Sxword size_tag, const char *name,
                        void (*replacement)(void)) {
    const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    const Elf64_Rela *relocations = dynamic_table(library, table_tag);
    size_t count = dynamic_value(library, size_tag) / sizeof *relocations;
    bool redirected = false;
    for (size_t i = 0; i < count; i++) {
        size_t symbol = ELF64_R_SYM(relocations[i].r_info);
        if (symbol && strcmp(names + symbols[symbol].st_name, name) == 0)
            redirected |= fill_slot(library->l_addr + relocations[i].r_offset, replacement);
    }
    return redirected;
}

// A library that was built with -fno-plt has its functions' slots among those of its data.
static bool redirect(const struct link_map *library, const char *name, void (*replacement)(void)) {
    bool as_function = redirect_in(library, DT_JMPREL, DT_PLTRELSZ, name, replacement);
    return redirect_in(library, DT_RELA, DT_RELASZ, name, replacement) || as_function;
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
    return library && redirect(library, name, replacement);
}

size_t imports_wrap(const char *library_name, const struct import_wrapper *wrappers, bool on) {
    const struct link_map *library = find_library(library_name);
    size_t count = 0;
    for (; library && wrappers->name; wrappers++)
        count += redirect(library, wrappers->name, on ? wrappers->wrapper : wrappers->original);
    return count;
}
