#include "agent/jvm/archives.h"

#include "agent/base/context.h"
#include "agent/jvm/flags.h"
#include "agent/jvm/hotspot.h"

#include <string.h>

enum {
    LAST_TO_DROP_AN_ARCHIVE_IN_SILENCE = 21
};

// Empty for a flag that is not set, or that this JDK lacks.
static const char *text_of(const char *flag) {
    const char *const *value = (const char *const *)hotspot_flag(flag, false);
    return value && *value ? *value : "";
}

static bool shares(const char *argument) {
    const char *last = hotspot_argument("-Xshare:");
    return last && strcmp(last, argument) == 0;
}

const char *archives_writing_flag(void) {
    // The JVM sets ArchiveClassesAtExit itself once it has found that the automatic archive is missing or stale.
    if (*text_of("ArchiveClassesAtExit"))
        return hotspot_is_on("AutoCreateSharedArchive") ? "-XX:+AutoCreateSharedArchive" : "-XX:ArchiveClassesAtExit";
    if (hotspot_is_on("RecordDynamicDumpInfo"))
        return "-XX:+RecordDynamicDumpInfo";
    if (*text_of("AOTCacheOutput"))
        return "-XX:AOTCacheOutput";
    if (strcmp(text_of("AOTMode"), "record") == 0)
        return "-XX:AOTMode=record";
    if (strcmp(text_of("AOTMode"), "create") == 0)
        return "-XX:AOTMode=create";
    return shares("-Xshare:dump") || hotspot_is_on("DumpSharedSpaces") ? "-Xshare:dump" : NULL;
}

bool archives_must_stay_shared(void) {
    if (jvm.release == 8)
        return false;
    if (hotspot_is_on("RequireSharedSpaces") || shares("-Xshare:on") || strcmp(text_of("AOTMode"), "on") == 0 ||
        hotspot_is_on("AutoCreateSharedArchive"))
        return true;
    bool turned_off = shares("-Xshare:off") || strcmp(text_of("AOTMode"), "off") == 0;
    return jvm.release > LAST_TO_DROP_AN_ARCHIVE_IN_SILENCE && !turned_off &&
           (*text_of("SharedArchiveFile") || *text_of("AOTCache"));
}

void archives_waive_on_jdk_8(void) {
    static struct flag_change flag = {.name = "RequireSharedSpaces"};
    if (jvm.release == 8)
        flags_set(&flag, hotspot_flag(flag.name, false), false);
}
