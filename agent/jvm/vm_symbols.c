#include "agent/jvm/vm_symbols.h"

#include "agent/base/context.h"
#include "runtime/base/pages.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_SECTION = 64 << 20,
    SYMBOLS_AT_ONCE = 1024,
};

static bool read_at(int file, uint64_t offset, void *into, size_t size) {
    return lseek(file, (off_t)offset, SEEK_SET) >= 0 && read(file, into, size) == (ssize_t)size;
}

static bool read_section(int file, const Elf64_Ehdr *header, size_t index, Elf64_Shdr *section) {
    return index < header->e_shnum &&
           read_at(file, header->e_shoff + index * sizeof *section, section, sizeof *section);
}

// An upgrade can replace the file under a running JVM. The headers give the size of every segment and are followed by
// the build's id, so the first page tells.
static bool is_loaded_from(int file, const char *base) {
    char page[4096];
    return read_at(file, 0, page, sizeof page) && memcmp(page, base, sizeof page) == 0;
}

static void search(int file, const Elf64_Shdr *table, const char *names, size_t names_size, const char *base,
                   struct vm_symbol *symbols, size_t count) {
    Elf64_Sym entries[SYMBOLS_AT_ONCE];
    for (uint64_t at = 0; at < table->sh_size; at += sizeof entries) {
        size_t size = table->sh_size - at < sizeof entries ? table->sh_size - at : sizeof entries;
        if (!read_at(file, table->sh_offset + at, entries, size))
            return;
        for (const Elf64_Sym *entry = entries; entry < entries + size / sizeof *entries; entry++) {
            if (ELF64_ST_TYPE(entry->st_info) != STT_OBJECT || entry->st_name >= names_size)
                continue;
            for (size_t i = 0; i < count; i++)
                if (entry->st_size == symbols[i].size && strcmp(names + entry->st_name, symbols[i].name) == 0)
                    symbols[i].address = base + entry->st_value;
        }
    }
}

void vm_symbols_find(struct vm_symbol *symbols, size_t count) {
    Dl_info library;
    int file = dladdr(*jvm.vm, &library) ? open(library.dli_fname, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    const Elf64_Ehdr *header = library.dli_fbase;
    Elf64_Shdr table = {0}, strings;
    bool same = is_loaded_from(file, library.dli_fbase);
    for (size_t i = 0; same && table.sh_type != SHT_SYMTAB && read_section(file, header, i, &table); i++)
        continue;
    bool found = table.sh_type == SHT_SYMTAB && read_section(file, header, table.sh_link, &strings) &&
                 strings.sh_size < LARGEST_SECTION;
    // Mapped, because freeing so large a block would raise the size from which malloc gives memory back to Linux.
    char *names = found ? pages_reserve(strings.sh_size + 1, PAGES_ANYWHERE) : NULL;
    if (names && read_at(file, strings.sh_offset, names, strings.sh_size))
        search(file, &table, names, strings.sh_size, library.dli_fbase, symbols, count);
    if (names)
        munmap(names, strings.sh_size + 1);
    close(file);
}
