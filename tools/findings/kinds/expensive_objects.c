// An object that takes much allocation to build, and that one line builds again and again.
//
// Where its class is library code, all that its constructor or factory allocates is charged to that line, exactly.
// Otherwise the cost is spread over the class's own methods, and is gathered from the sampled stacks or, with none,
// from its constructors alone.
#include "runtime/base/interned.h"
#include "tools/analysis/call_paths.h"
#include "tools/base/entries.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/base/words.h"
#include "tools/findings/kinds/kinds.h"

#include <string.h>

// These are meant to be kept, so they are named whatever they cost.
#define KNOWN_CONSTRUCTOR                                                                                       \
    "(com\\.fasterxml\\.jackson\\..*(Mapper|JsonFactory)|tools\\.jackson\\..*Mapper|com\\.google\\.gson\\.Gson" \
    "|org\\.yaml\\.snakeyaml\\.Yaml|okhttp3\\.OkHttpClient|com\\.thoughtworks\\.xstream\\.XStream"              \
    "|com\\.esotericsoftware\\.kryo\\.Kryo|org\\.springframework\\.web\\.client\\.RestTemplate"                 \
    "|java\\.security\\.SecureRandom|java\\.util\\.GregorianCalendar)\\.<init>"
#define KNOWN_FACTORY                                                                                                 \
    "(java\\.security\\.(MessageDigest|Signature|KeyFactory|SecureRandom)|javax\\.crypto\\.\\w+|java\\.util\\."       \
    "Calendar"                                                                                                        \
    "|java\\.text\\.Collator|javax\\.net\\.ssl\\.SSLContext)\\.getInstance"                                           \
    "|(javax|jakarta)\\.xml\\..*(Factory|JAXBContext)\\.new(Instance|DefaultInstance|Factory|DocumentBuilder|"        \
    "SAXParser)"                                                                                                      \
    "|java\\.net\\.http\\.HttpClient(\\.newHttpClient|\\$Builder\\.build)|com\\.google\\.gson\\.GsonBuilder\\.create" \
    "|com\\.fasterxml\\.jackson\\..*Mapper\\$?Builder\\.build"
// The JDK's other classes mostly hold data, and what an exception costs is a finding of its own.
#define OTHER_BUILDER "(?!java\\.|.*(Exception|Error)\\.).*\\.(<init>|getInstance|newInstance)"

enum {
    LEAST_TIMES = 50, // few, since each one costs so much
    // For each object of a class that is not known.
    LEAST_OBJECTS = 20,
    LEAST_BYTES = 2048,
};

struct construction {
    struct construction_key {
        const char *builder; // the constructor or factory, interned
        const char *method;
        uint64_t line;
    } key;
    const char *type; // NULL for a factory
    bool known, sampled;
    uint64_t times;
    uint64_t built;        // bytes under the builder, without those for loading its classes
    struct totals charged; // to the line itself
    struct totals inside;  // charged to the class's own code
    UT_hash_handle hh;
};

// What is charged to the constructors of a class, wherever they are called.
struct constructor_cost {
    const char *builder;
    struct totals totals;
    uint64_t instances;
    UT_hash_handle hh;
};

struct building_inquiry {
    struct findings *findings;
    struct pattern *known, *other;
    struct construction *constructions;
    struct constructor_cost *constructors;
};

static void say_built(FILE *out, const struct findings *findings, const struct finding *cause) {
    bool is_factory = cause->subject == cause->via, partial = cause->estimated && !findings->snapshot->stacks;
    fprintf(out, is_factory ? "%s built a new object %s" : "A new %s was built %s", cause->subject,
            cause_times(cause).text);
    if (cause->times)
        fprintf(out, ", at %s%s bytes each", partial ? "no less than " : "",
                spell_number(cause->totals.bytes / cause->times).text);
    fputc('.', out);
    cause_say_stake(out, cause);
    if (partial)
        fputs(" Record with app= or stacks= to see its whole cost.", out);
}

static const struct finding_kind rebuilt = {
    .name = "rebuilt", .title = "Rebuilt every time", .say = say_built, .is_cause = true};

static struct construction *find_construction(const struct building_inquiry *inquiry, const char *builder,
                                              struct place place) {
    struct construction_key key;
    memset(&key, 0, sizeof key);
    key.builder = builder;
    key.method = place.method;
    key.line = place.line;
    struct construction *construction;
    HASH_FIND(hh, inquiry->constructions, &key, sizeof key, construction);
    return construction;
}

static struct constructor_cost *cost_of(struct building_inquiry *inquiry, const char *builder) {
    return ENTRY_FOR(inquiry->constructors, builder, builder, sizeof builder);
}

static size_t class_length(const char *method) {
    const char *dot = strrchr(method, '.');
    return dot ? (size_t)(dot - method) + 1 : 0;
}

static bool is_constructor(const char *method) {
    return strcmp(method + class_length(method), "<init>") == 0;
}

// NULL if nothing was allocated in or under the constructor.
static const char *constructor_of(const struct snapshot *snapshot, const char *type) {
    char *name = NULL;
    cli_need_memory(asprintf(&name, "%s.<init>", type) >= 0);
    const char *interned = interned_find(snapshot->store.names, name);
    free(name);
    return interned;
}

// Whether two rows of a line differ at most in their thread and process.
static bool are_alike(const struct row_key *a, const struct row_key *b) {
    return a->type == b->type && a->via == b->via && row_key_compare_places(a->site, b->site) == 0;
}

static uint64_t objects_like(const struct charged_line *line, const struct row_key *like) {
    uint64_t objects = 0;
    for (size_t i = 0; i < line->count; i++)
        if (are_alike(&line->rows[i]->key, like))
            objects = snapshot_sum(objects, line->rows[i]->totals.objects);
    return objects;
}

// What a factory makes is named after its class: `Calendar`, or the `Gson` of `GsonBuilder`.
static bool is_product(const char *type, const char *factory) {
    static const char *const suffixes[] = {"$Builder", "Builder", "Factory"};
    const char *end = factory + class_length(factory) - 1, *start = end;
    while (start > factory && start[-1] != '.')
        start--;
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        size_t length = strlen(suffixes[i]);
        if ((size_t)(end - start) > length && strncmp(end - length, suffixes[i], length) == 0)
            end -= length;
    }
    const char *simple_name = type + class_length(type);
    return memmem(simple_name, strlen(simple_name), start, (size_t)(end - start)) != NULL;
}

// A factory's calls are not counted, so this goes by its products. The rarest that is made often is made once a call.
static uint64_t estimate_calls(const struct charged_line *line, const char *factory) {
    uint64_t calls = 0;
    for (size_t i = 0; i < line->count; i++) {
        const struct row_key *key = &line->rows[i]->key;
        if (i > 0 && are_alike(&line->rows[i - 1]->key, key))
            continue;
        uint64_t made = key->via == factory && is_product(key->type, factory) ? objects_like(line, key) : 0;
        if (made >= LEAST_TIMES && (!calls || made < calls))
            calls = made;
    }
    return calls;
}

static bool is_part_of(const struct building_inquiry *inquiry, const struct construction *construction,
                       const struct row_key *key) {
    const char *builder = construction->key.builder;
    if (!key->via || key->via == builder)
        return key->via || key->type == construction->type;
    // A new object's caches are empty, so using it on the same line is part of what building it costs.
    return construction->known && strncmp(key->via, builder, class_length(builder)) == 0 &&
           !pattern_matches(inquiry->known, key->via);
}

static bool has_estimates(const struct charged_line *line) {
    for (size_t i = 0; i < line->count; i++)
        if (line->rows[i]->key.estimated)
            return true;
    return false;
}

static void consider(struct building_inquiry *inquiry, const struct charged_line *line, const char *builder,
                     const struct row_key *instance) {
    if (!builder || find_construction(inquiry, builder, line->place))
        return;
    bool known = pattern_matches(inquiry->known, builder);
    if (!known && !pattern_matches(inquiry->other, builder))
        return;
    struct construction *construction = calloc(1, sizeof *construction);
    cli_need_memory(construction);
    *construction = (struct construction){
        .key = {builder, line->place.method, line->place.line},
        .type = instance ? instance->type : NULL,
        .known = known,
        .times = instance                  ? objects_like(line, instance)
                 : is_constructor(builder) ? 0
                                           : estimate_calls(line, builder),
        .sampled = instance ? instance->estimated : has_estimates(line),
    };
    for (size_t i = 0; i < line->count; i++)
        if (line->rows[i]->verdict != JIT_REMOVED && is_part_of(inquiry, construction, &line->rows[i]->key))
            totals_add(&construction->charged, line->rows[i]->totals);
    if (instance)
        cost_of(inquiry, builder)->instances += construction->times;
    TABLE_ADD(inquiry->constructions, &construction->key, sizeof construction->key, construction);
    cli_need_memory(construction);
}

static void examine_line(struct building_inquiry *inquiry, const struct charged_line *line) {
    uint64_t objects = 0;
    for (size_t i = 0; i < line->count; i++) {
        objects = snapshot_sum(objects, line->rows[i]->totals.objects);
        if (is_constructor(line->place.method) && line->rows[i]->verdict != JIT_REMOVED)
            totals_add(&cost_of(inquiry, line->place.method)->totals, line->rows[i]->totals);
    }
    // The parts of a known object are no finding of their own.
    if (objects < LEAST_TIMES || pattern_matches(inquiry->known, line->place.method))
        return;
    for (size_t i = 0; i < line->count; i++) {
        const struct row_key *key = &line->rows[i]->key;
        if (!key->caller.method && !key->library)
            consider(inquiry, line, constructor_of(inquiry->findings->snapshot, key->type), key);
        else if (key->via && !is_constructor(key->via))
            consider(inquiry, line, key->via, NULL);
    }
    // Samples may have caught only the parts.
    for (size_t i = 0; i < line->count; i++)
        if (line->rows[i]->key.estimated)
            consider(inquiry, line, line->rows[i]->key.via, NULL);
}

// Of the constructions on a path, the outermost known one answers for it, or else the outermost.
static void gather_inside(const struct call_path *path, void *context) {
    const struct building_inquiry *inquiry = context;
    struct place location = snapshot_location(path->key);
    struct construction *chosen = NULL;
    for (size_t i = 1; i < path->depth && path->row->verdict != JIT_REMOVED; i++) {
        struct construction *found = find_construction(inquiry, path->frames[i].method, path->frames[i - 1]);
        if (found && found->sampled && !library_work_is_loading(path))
            found->built = snapshot_sum(found->built, path->totals.bytes);
        if (found && found->times >= LEAST_TIMES && (!chosen || (found->known && !chosen->known)))
            chosen = found;
    }
    if (chosen && (chosen->key.method != location.method || chosen->key.line != location.line))
        totals_add(&chosen->inside, path->totals);
}

static struct totals share_of_constructors(struct building_inquiry *inquiry, const struct construction *construction) {
    const struct constructor_cost *cost = cost_of(inquiry, construction->key.builder);
    double share = construction->type ? (double)construction->times / (double)cost->instances : 0;
    return share >= 1 ? cost->totals
                      : (struct totals){(uint64_t)(share * (double)cost->totals.objects),
                                        (uint64_t)(share * (double)cost->totals.bytes)};
}

static const char *fix_for(struct findings *findings, const struct construction *construction) {
    const char *builder = words_short_method(construction->key.builder);
    const char *thing = is_constructor(builder)
                            ? finding_text(findings, "the %.*s", (int)class_length(builder) - 1, builder)
                            : finding_text(findings, "what %s returns", builder);
    if (!construction->known)
        return finding_text(findings, "If %s is set up the same way each time, build it once and keep it.", thing);
    return finding_text(findings,
                        "Build %s once and keep it: in a static final field if it is thread-safe, and otherwise one "
                        "for each thread.",
                        thing);
}

static void judge_construction(struct building_inquiry *inquiry, const struct construction *construction) {
    bool is_uncounted = !construction->times && construction->known && construction->sampled &&
                        construction->built >= CAUSE_LEAST_SAMPLED;
    if (construction->times < LEAST_TIMES && !is_uncounted)
        return;
    bool has_stacks = inquiry->findings->snapshot->stacks != NULL;
    struct totals inside = has_stacks ? construction->inside : share_of_constructors(inquiry, construction);
    bool in_library = !inside.objects;
    struct finding cause = {
        .kind = &rebuilt,
        .location = {construction->key.method, (uint32_t)construction->key.line},
        .totals = construction->charged,
        .estimated = !in_library,
        .subject = construction->type ? construction->type : construction->key.builder,
        .via = in_library || !construction->type ? construction->key.builder : NULL,
        .times = construction->times,
        .times_estimated = !construction->type || construction->sampled,
    };
    totals_add(&cause.totals, inside);
    bool expensive = construction->known || (cause.totals.objects / cause.times >= LEAST_OBJECTS &&
                                             cause.totals.bytes / cause.times >= LEAST_BYTES);
    bool mostly_unseen = construction->known && cause.estimated && !has_stacks && cause.times >= CAUSE_LEAST_TIMES;
    if (!expensive || !(mostly_unseen || cause_matters(inquiry->findings, &cause)))
        return;
    cause.fix = fix_for(inquiry->findings, construction);
    cause_add(inquiry->findings, cause);
}

void expensive_objects_find(struct findings *findings) {
    struct building_inquiry inquiry = {
        .findings = findings,
        .known = cli_pattern("known", KNOWN_CONSTRUCTOR "|" KNOWN_FACTORY),
        .other = cli_pattern("other", OTHER_BUILDER),
    };
    for (struct charged_line line = {0}; cause_next_line(findings, &line);)
        examine_line(&inquiry, &line);
    if (findings->snapshot->stacks && inquiry.constructions)
        call_paths_walk(findings->snapshot, gather_inside, &inquiry);
    for (const struct construction *each = inquiry.constructions; each; each = each->hh.next)
        judge_construction(&inquiry, each);
    TABLE_FREE(inquiry.constructions);
    TABLE_FREE(inquiry.constructors);
    pattern_free(inquiry.known);
    pattern_free(inquiry.other);
}
