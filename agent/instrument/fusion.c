#include "agent/instrument/fusion.h"

#include "agent/base/context.h"
#include "agent/instrument/records.h"
#include "agent/instrument/uncounted.h"
#include "agent/jvm/hotspot.h"
#include "runtime/counting/registry.h"
#include "runtime/options/rules.h"

#define ABSTRACT "java/lang/AbstractStringBuilder"
#define ARRAYS "java/util/Arrays"
#define LATIN1 "java/lang/StringLatin1"
#define UTF16 "java/lang/StringUTF16"
#define STRING "java/lang/String"

enum {
    LAST = 0,
    LAST_BUT_ONE = -1,
};

// A field of JTallyChains, and the site that it holds from one release to another: the nth of that type, in source
// order, among the methods of that name.
static const struct role {
    const char *field;
    int since, until;
    const char *owner, *method, *type;
    int nth;
} roles[] = {
    {"sized", 8, 8, ABSTRACT, "<init>", "[C", 1},
    {"sized", 11, 25, ABSTRACT, "<init>", "[B", 1},
    {"sizedForText", 8, 8, ABSTRACT, "<init>", "[C", 1},
    {"sizedForText", 11, 11, ABSTRACT, "<init>", "[B", 1},
    {"sizedForText", 17, 25, ABSTRACT, "<init>", "[B", 2},
    {"grown", 8, 8, ARRAYS, "copyOf", "[C", LAST},
    {"grown", 11, 25, ARRAYS, "copyOf", "[B", LAST},
    {"inflated", 11, 25, UTF16, "newBytesFor", "[B", 1},
    {"compressed", 11, 17, UTF16, "compress", "[B", LAST},
    {"copiedWhole", 8, 8, ARRAYS, "copyOfRange", "[C", 1},
    {"copiedWhole", 11, 25, ARRAYS, "copyOfRange", "[B", 1},
    {"copiedPart", 8, 8, ARRAYS, "copyOfRange", "[C", 1},
    {"copiedPart", 11, 17, ARRAYS, "copyOfRange", "[B", 1},
    {"copiedPart", 21, 21, ARRAYS, "copyOfRangeByte", "[B", 1},
    {"copiedPart", 25, 25, ARRAYS, "copyOfRange", "[B", LAST},
    {"builderString", 8, 8, "java/lang/StringBuilder", "toString", STRING, 1},
    {"builderString", 11, 17, LATIN1, "newString", STRING, 1},
    {"builderString", 21, 25, "java/lang/StringBuilder", "toString", STRING, 1},
    {"bufferString", 8, 8, "java/lang/StringBuffer", "toString", STRING, 1},
    {"bufferString", 11, 17, LATIN1, "newString", STRING, 1},
    {"bufferString", 21, 25, "java/lang/StringBuffer", "toString", STRING, 1},
    {"numberText", 8, 8, "java/lang/Integer", "toString", "[C", LAST},
    {"numberText", 11, 25, "java/lang/Integer", "toString", "[B", LAST_BUT_ONE},
    {"numberString", 8, 8, "java/lang/Integer", "toString", STRING, LAST},
    {"numberString", 11, 25, "java/lang/Integer", "toString", STRING, LAST_BUT_ONE},
    {"wideString", 11, 17, UTF16, "newString", STRING, LAST},
};

static _Atomic bool unexpected_jdk;

bool fusion_is_modelled(const struct options *options) {
    static _Atomic int suits_jvm = -1;
    if (suits_jvm < 0) {
        int release = jvm.release;
        suits_jvm = release == 8 || ((release == 11 || release == 17 || release == 21 || release == 25) &&
                                     hotspot_is_on("CompactStrings"));
    }
    return suits_jvm && !unexpected_jdk && options->reflect && rules_rewrites_all(options) &&
           !rules_tracks_any(options);
}

struct site_search {
    const struct role *role;
    uint32_t site;
};

// The first site after this position that matches the field's type and method, or 0.
static uint64_t next_place(const struct class_record *record, const struct role *role, uint64_t after) {
    uint64_t first = 0;
    struct recorded_site site;
    for (uint32_t number = record->first_site; number < record->first_site + record->site_count; number++) {
        if (!records_find(number, &site) || site.library.owner.data || !bytes_equal(site.method.name, role->method) ||
            !bytes_equal(site.type, role->type))
            continue;
        uint64_t place = (uint64_t)site.line << 32 | number;
        if (place > after && (!first || place < first))
            first = place;
    }
    return first;
}

static void search_class(const struct class_record *record, void *context) {
    struct site_search *search = context;
    const struct role *role = search->role;
    if (record->loader || strcmp(registry_string(record, 0), role->owner) != 0)
        return;
    // Sites are ordered by line, then number. Numbers alone would not do: retransformation reorders a class's methods.
    int nth = role->nth;
    for (uint64_t each = 0; role->nth <= LAST && (each = next_place(record, role, each));)
        nth++;
    uint64_t place = 0;
    for (int seen = 0; seen < nth; seen++)
        if (!(place = next_place(record, role, place)))
            return;
    search->site = (uint32_t)place;
}

static bool set_field(JNIEnv *jni, jclass chains, const char *name, uint32_t value) {
    jfieldID field = (*jni)->GetStaticFieldID(jni, chains, name, "I");
    if (field)
        (*jni)->SetStaticIntField(jni, chains, field, (jint)value);
    return !jvm_threw(jni) && value != 0;
}

void fusion_prepare(JNIEnv *jni, const struct options *options, jclass chains) {
    static bool prepared;
    if (prepared || !fusion_is_modelled(options))
        return;
    prepared = true;
    bool found = true;
    for (const struct role *role = roles; found && role < roles + sizeof roles / sizeof roles[0]; role++) {
        if (jvm.release < role->since || jvm.release > role->until)
            continue;
        (*jni)->DeleteLocalRef(jni, hotspot_find_class(jni, role->owner, NULL));
        struct site_search search = {role, 0};
        if (!jvm_threw(jni))
            registry_visit(search_class, &search);
        found = set_field(jni, chains, role->field, search.site);
    }
    unexpected_jdk = !found || !set_field(jni, chains, "release", (uint32_t)jvm.release);
    if (unexpected_jdk)
        uncounted_add("java.lang.StringBuilder",
                      "it differs from the one that jtally knows, so chains that C2 fuses in the JDK are missed");
}
