#include "tools/analysis/one_off.h"

#include "runtime/base/spelling.h"
#include "tools/base/cli.h"

static bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text);
    return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

bool one_off_is_entry(const char *via) {
    static const char linker[] = "java.lang.invoke.MethodHandleNatives.";
    static const char *const endings[] = {".<clinit>",
                                          ".loadClass",
                                          "java.lang.Class.forName",
                                          "java.lang.ClassLoader.addClass",
                                          "java.lang.ClassLoader.checkPackageAccess",
                                          "java.lang.ClassLoader.findNative",
                                          "java.lang.ClassLoader.loadClassInternal",
                                          "sun.instrument.InstrumentationImpl.transform"};
    bool found = strncmp(via, linker, strlen(linker)) == 0;
    for (size_t i = 0; !found && i < sizeof endings / sizeof *endings; i++)
        found = ends_with(via, endings[i]);
    return found;
}

static bool keep_row(const struct row *row, void *skipped) {
    if (!row->key.via || !one_off_is_entry(row->key.via))
        return true;
    totals_add(skipped, row->totals);
    return false;
}

struct snapshot *one_off_skip(const struct snapshot *snapshot, const char *path) {
    if (snapshot->facts.version && !snapshot->facts.callers)
        cli_fail("--skip-loading: %s was recorded with -callers, so it does not say what loading allocated", path);
    struct totals skipped = {0};
    struct snapshot *kept = snapshot_filter(snapshot, keep_row, &skipped);
    char note[256];
    snprintf(note, sizeof note, "Loading and linking are left out: %s bytes in %s objects",
             spell_number(skipped.bytes).text, spell_number(skipped.objects).text);
    cli_need_memory(kept && snapshot_add_note(kept, note));
    return kept;
}
