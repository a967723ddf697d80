#include "tools/findings/kinds/advice.h"

#include "tools/base/entries.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/base/words.h"

#define FILLING_CALL ".*\\.((add|offer|put|append|write|print|compute)\\w*|push|insert|merge|<init>)"

static void say_regrowth(FILE *out, const struct findings *findings, const struct finding *cause) {
    (void)findings;
    fprintf(out, "%s ran out of room and made a new array %s.", cause->subject, cause_times(cause).text);
    cause_say_stake(out, cause);
}

static void say_boxing(FILE *out, const struct findings *findings, const struct finding *cause) {
    (void)findings;
    fprintf(out, "%s%s values were boxed as %s.", cause->times_estimated ? "About " : "",
            spell_number(cause->times).text, cause->subject);
    cause_say_stake(out, cause);
}

static void say_built(FILE *out, const struct findings *findings, const struct finding *cause) {
    (void)findings;
    fprintf(out, "A new %s was built %s.", cause->subject, cause_times(cause).text);
    cause_say_stake(out, cause);
}

static const struct finding_kind regrowth = {
    .name = "regrowth", .title = "Keeps regrowing", .say = say_regrowth, .is_cause = true};
static const struct finding_kind boxing = {.name = "boxing", .title = "Boxing", .say = say_boxing, .is_cause = true};
static const struct finding_kind rebuilt = {
    .name = "rebuilt", .title = "Rebuilt every time", .say = say_built, .is_cause = true};
static const struct finding_kind exceptions = {
    .name = "exceptions", .title = "Exceptions on a hot path", .say = say_built, .is_cause = true};

static const struct cause_advice {
    const struct finding_kind *kind;
    const char *type;   // what is built, where that is always the same
    const char *deed;   // what a library does, before the type's name
    const char *direct; // the calls that leave the cause in the line's own hands
    const char *fix;    // for those
} advice[CAUSE_COUNT] = {
    [CAUSE_REGROWN_ARRAY] =
        {&regrowth, NULL, "outgrows and copies its", FILLING_CALL,
         "Give the collection, builder or stream its final size where it is created, or clear one and use "
         "it again."},
    [CAUSE_REGROWN_TABLE] = {&regrowth, NULL, "outgrows and copies its", FILLING_CALL,
                             "Create the map or set with a capacity of 4/3 of its final size, or clear one and use it "
                             "again."},
    [CAUSE_BOX] = {&boxing, NULL, "boxes a new", ".*\\.(valueOf|box\\w+)|java\\.util\\.stream\\..*",
                   "Keep the values primitive: a primitive variable, array or stream, a mutable counter as the map's "
                   "value, or a primitive collection."},
    [CAUSE_PATTERN] =
        {&rebuilt, "java.util.regex.Pattern", "compiles a new",
         "java\\.util\\.regex\\.Pattern\\.\\w+|java\\.lang\\.String\\.(matches|replace(All|First)|split\\w*)"
         "|(kotlin|scala)\\..*(Regex\\.<init>|StringOps\\$?\\.r(\\$extension)?)",
         "Compile the pattern once, into a static final Pattern. String.matches, replaceAll and most "
         "calls of split compile one each time."},
    [CAUSE_DATE_FORMAT] = {&rebuilt, "java.text.SimpleDateFormat", "builds a new",
                           "java\\.text\\.(Simple)?DateFormat\\..*",
                           "Use one static final DateTimeFormatter. SimpleDateFormat is not thread-safe: if it must "
                           "stay, keep one for each thread."},
    [CAUSE_DATE_TIME_FORMATTER] = {&rebuilt, "java.time.format.DateTimeFormatterBuilder", "builds a new",
                                   "java\\.time\\.format\\.DateTimeFormatter(\\.of\\w+|Builder\\..*)",
                                   "Build the DateTimeFormatter once, into a static final field."},
    [CAUSE_MESSAGE_FORMAT] = {&rebuilt, "java.text.MessageFormat", "builds a new", "java\\.text\\.MessageFormat\\..*",
                              "Keep one MessageFormat for each pattern and thread, or concatenate."},
    [CAUSE_NUMBER_FORMAT] = {&rebuilt, "java.text.DecimalFormat", "builds a new",
                             "java\\.text\\.(Decimal|Number)Format\\..*",
                             "Build the DecimalFormat once for each thread: it is not thread-safe."},
    [CAUSE_FORMATTER] = {&rebuilt, "java.util.Formatter", "parses a format with a new",
                         "(java\\.(lang\\.String|io\\.\\w+)|(kotlin|scala)\\..*)\\.(format(ted|\\$extension)?|printf)",
                         "String.format and printf parse their format on every call. Concatenate, or append to a "
                         "StringBuilder."},
    [CAUSE_EXCEPTION] = {&exceptions, NULL, "creates a new", "(?!)",
                         "Test for the case first, or return a value that stands for it. If it must be thrown, reuse "
                         "one exception that has no stack trace."},
};

// Calls that have a better answer than "less often". The first that matches decides.
static const struct known_call {
    enum cause cause; // CAUSE_COUNT for any
    const char *call, *fix;
} known_calls[] = {
    {CAUSE_BOX, "java\\.lang\\.(Integer\\.getInteger|Long\\.getLong)", "Read the property once, into a field."},
    {CAUSE_BOX, "java\\.lang\\.\\w+\\.decode", "Use parseInt or parseLong, which return a primitive."},
    {CAUSE_BOX, "java\\.lang\\.reflect\\..*",
     "Use a typed accessor such as Field.getInt, a direct call, or MethodHandle.invokeExact."},
    {CAUSE_PATTERN, "java\\.lang\\.String\\.replace",
     "From JDK 9 on it needs none. Until then, test with contains first."},
    {CAUSE_EXCEPTION, "java\\..*", "Test for that case before the call."},
    {CAUSE_EXCEPTION, ".*", "If this line's input causes it, test for that first. Otherwise make the call less often."},
    {CAUSE_COUNT, "java\\.util\\.stream\\.\\w+\\.collect",
     "Give the collector a supplier that makes its collection at the final size, as toCollection and toMap allow."},
    {CAUSE_COUNT, "java\\.util\\.Scanner\\..*", "Keep one Scanner, or take the text apart with split and parseInt."},
    {CAUSE_COUNT, ".*Logger\\.\\w+", "Log less often here, or at a level that is switched off."},
};

enum {
    KNOWN_CALLS = sizeof known_calls / sizeof *known_calls
};

// Calls are far fewer than rows, so each meets the patterns once.
struct seen_call {
    const char *via;
    bool matched[CAUSE_COUNT], direct[CAUSE_COUNT];
    UT_hash_handle hh;
};

struct adviser {
    struct pattern *direct[CAUSE_COUNT], *known[KNOWN_CALLS];
    struct seen_call *seen;
};

struct adviser *adviser_new(void) {
    struct adviser *adviser = calloc(1, sizeof *adviser);
    cli_need_memory(adviser);
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        adviser->direct[i] = cli_pattern("direct", advice[i].direct);
    for (size_t i = 0; i < KNOWN_CALLS; i++)
        adviser->known[i] = cli_pattern("known", known_calls[i].call);
    return adviser;
}

void adviser_free(struct adviser *adviser) {
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        pattern_free(adviser->direct[i]);
    for (size_t i = 0; i < KNOWN_CALLS; i++)
        pattern_free(adviser->known[i]);
    TABLE_FREE(adviser->seen);
    free(adviser);
}

bool adviser_is_direct(struct adviser *adviser, enum cause cause, const char *via) {
    if (!via)
        return true;
    struct seen_call *seen = ENTRY_FOR(adviser->seen, via, via, sizeof via);
    if (!seen->matched[cause])
        seen->direct[cause] = pattern_matches(adviser->direct[cause], via);
    seen->matched[cause] = true;
    return seen->direct[cause];
}

static const char *way_round(const struct adviser *adviser, struct findings *findings, enum cause cause,
                             const char *via) {
    for (size_t i = 0; i < KNOWN_CALLS; i++)
        if ((known_calls[i].cause == cause || known_calls[i].cause == CAUSE_COUNT) &&
            pattern_matches(adviser->known[i], via))
            return known_calls[i].fix;
    return finding_text(findings, "This line can only call %s less often, keep its result, or do without it%s.",
                        words_short_method(via),
                        packages_is_jdk_method(via) ? "" : "; a newer version of the library may do better");
}

void adviser_advise(struct adviser *adviser, struct findings *findings, enum cause cause, const struct row_key *event,
                    struct finding *finding) {
    const char *type = event ? event->type : advice[cause].type;
    finding->kind = advice[cause].kind;
    finding->subject = finding->kind != &regrowth ? type : finding->via || !event ? finding->via : event->site.method;
    finding->fix = advice[cause].fix;
    if (adviser_is_direct(adviser, cause, finding->via)) {
        // What grows was often created on another line, so the call has to say which it is.
        if (finding->kind == &regrowth && finding->via)
            finding->fix = finding_text(findings, "What %s fills had to grow %s. %s", words_short_method(finding->via),
                                        cause_times(finding).text, finding->fix);
        return;
    }
    struct place doer = finding->inside.method ? finding->inside : (struct place){finding->via, 0};
    doer.method = words_short_method(doer.method);
    finding->fix = finding_text(findings, "Inside the %s, %s %s %s, %s. %s",
                                packages_is_jdk_method(finding->via) && !finding->inside.method ? "JDK" : "library",
                                finding_place_text(findings, doer), advice[cause].deed, words_short_type(type),
                                cause_times(finding).text, way_round(adviser, findings, cause, finding->via));
}
