#include "tools/findings/kinds/recognise.h"

#include "runtime/base/tables.h"
#include "tools/base/cli.h"

#define ARRAY ".*\\[\\]"
#define GROWING_SITE                                                                                     \
    "java\\.(util|io|lang)\\..*\\.(grow|doubleCapacity|rehash|tryGrow|expandCapacity|ensureCapacity\\w*" \
    "|needsNewBuffer|inflateCapacity)|java\\.util\\.(Identity|Weak)HashMap\\.resize"
#define ADDING_CALL                                                                              \
    ".*\\.(add(First|Last|Element)?|offer(First|Last)?|push|append(CodePoint)?|insert|write\\w*" \
    "|print(ln)?|collect)"

#define INTO_OTHER_LIBRARY "(?!java\\.(lang|util|io|nio|text|time|math)\\.|.*\\.(add|put|offer|push|append|box\\w+)$).*"

// The first rule whose patterns all match decides. NULL matches anything.
static const struct rule {
    struct recognition meaning;
    const char *type, *site, *via;
} rules[] = {
    {{ROLE_BACKTRACE, CAUSE_EXCEPTION}, NULL, "java\\.lang\\.Throwable\\.fillInStackTrace", NULL},
    {{ROLE_EVENT, CAUSE_EXCEPTION}, ".*(Exception|Error|Throwable)", NULL, NULL},

    {{ROLE_EVENT, CAUSE_PATTERN}, "java\\.util\\.regex\\.Pattern", NULL, NULL},
    {{ROLE_EVENT, CAUSE_DATE_FORMAT}, "java\\.text\\.SimpleDateFormat", NULL, NULL},
    {{ROLE_EVENT, CAUSE_DATE_TIME_FORMATTER}, "java\\.time\\.format\\.DateTimeFormatterBuilder", NULL, NULL},
    {{ROLE_EVENT, CAUSE_MESSAGE_FORMAT}, "java\\.text\\.MessageFormat", NULL, NULL},
    {{ROLE_EVENT, CAUSE_FORMATTER}, "java\\.util\\.Formatter", NULL, NULL},
    {{ROLE_PART, CAUSE_PATTERN}, NULL, NULL, "java\\.util\\.regex\\.Pattern\\.compile"},
    {{ROLE_PART, CAUSE_DATE_FORMAT}, NULL, NULL, "java\\.text\\.(Simple)?DateFormat\\.(<init>|get\\w*Instance)"},
    {{ROLE_PART, CAUSE_DATE_TIME_FORMATTER},
     NULL,
     NULL,
     "java\\.time\\.format\\.DateTimeFormatter(\\.ofPattern|Builder\\..*)"},
    {{ROLE_PART, CAUSE_MESSAGE_FORMAT}, NULL, NULL, "java\\.text\\.MessageFormat\\.(<init>|format)"},
    {{ROLE_PART, CAUSE_FORMATTER}, NULL, NULL, "java\\.(lang\\.String|io\\.Print\\w+)\\.(format(ted)?|printf)"},
    {{ROLE_EVENT, CAUSE_NUMBER_FORMAT}, "java\\.text\\.DecimalFormat", NULL, NULL},
    {{ROLE_PART, CAUSE_NUMBER_FORMAT}, NULL, NULL, "java\\.text\\.(Decimal|Number)Format\\.(<init>|get\\w*Instance)"},
    {{ROLE_PART, CAUSE_PATTERN}, NULL, "java\\.util\\.regex\\.Pattern[.$](?!matcher|split).*", NULL},

    // What a library boxes or regrows for its own purposes is not for its caller to mend.
    {{ROLE_NONE, CAUSE_COUNT}, NULL, NULL, INTO_OTHER_LIBRARY},
    {{ROLE_EVENT, CAUSE_BOX}, "java\\.lang\\.(Integer|Long|Double|Float|Short|Character|Byte)", NULL, NULL},

    {{ROLE_HASH_OWNER, CAUSE_REGROWN_TABLE}, "java\\.util\\.(Linked|concurrent\\.Concurrent)?HashMap", NULL, NULL},
    {{ROLE_EVENT, CAUSE_REGROWN_TABLE}, ARRAY, "java\\.util\\.HashMap\\.resize", NULL},
    {{ROLE_EVENT, CAUSE_REGROWN_TABLE}, ARRAY, ".*\\.ConcurrentHashMap\\.(transfer|initTable)", NULL},
    {{ROLE_NONE, CAUSE_COUNT}, NULL, NULL, ".*\\.(CopyOnWrite\\w+\\.(?!add$)\\w+|ensureCapacity|addAll)"},
    {{ROLE_EVENT, CAUSE_REGROWN_ARRAY}, ARRAY, GROWING_SITE, NULL},
    {{ROLE_EVENT, CAUSE_REGROWN_ARRAY}, ARRAY, "java\\.util\\.Arrays\\.copyOf", ADDING_CALL},
};

enum {
    RULE_COUNT = sizeof rules / sizeof *rules
};
_Static_assert(RULE_COUNT <= 32, "one bit a rule");

enum field {
    TYPE,
    SITE,
    VIA,
    FIELD_COUNT
};

// The rules that a name satisfies. Names are far fewer than rows, so each meets the patterns once.
struct seen_name {
    const char *name;
    uint32_t rules;
    UT_hash_handle hh;
};

struct recogniser {
    struct pattern *patterns[FIELD_COUNT][RULE_COUNT];
    struct seen_name *seen[FIELD_COUNT];
};

struct recogniser *recogniser_new(void) {
    struct recogniser *recogniser = calloc(1, sizeof *recogniser);
    cli_need_memory(recogniser);
    for (size_t i = 0; i < RULE_COUNT; i++) {
        recogniser->patterns[TYPE][i] = cli_pattern("type", rules[i].type);
        recogniser->patterns[SITE][i] = cli_pattern("site", rules[i].site);
        recogniser->patterns[VIA][i] = cli_pattern("via", rules[i].via);
    }
    return recogniser;
}

void recogniser_free(struct recogniser *recogniser) {
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        for (size_t i = 0; i < RULE_COUNT; i++)
            pattern_free(recogniser->patterns[field][i]);
        TABLE_FREE(recogniser->seen[field]);
    }
    free(recogniser);
}

static uint32_t satisfied_rules(struct recogniser *recogniser, enum field field, const char *name) {
    struct seen_name *seen;
    HASH_FIND_PTR(recogniser->seen[field], &name, seen);
    if (seen)
        return seen->rules;
    seen = calloc(1, sizeof *seen);
    cli_need_memory(seen);
    seen->name = name;
    for (size_t i = 0; i < RULE_COUNT; i++) {
        const struct pattern *pattern = recogniser->patterns[field][i];
        if (!pattern || (name && pattern_matches(pattern, name)))
            seen->rules |= UINT32_C(1) << i;
    }
    TABLE_ADD(recogniser->seen[field], &seen->name, sizeof name, seen);
    cli_need_memory(seen);
    return seen->rules;
}

struct recognition recognise_row(struct recogniser *recogniser, const struct row_key *key) {
    uint32_t satisfied = satisfied_rules(recogniser, TYPE, key->type) & satisfied_rules(recogniser, VIA, key->via);
    if (satisfied)
        satisfied &= satisfied_rules(recogniser, SITE, key->site.method);
    return satisfied ? rules[__builtin_ctz(satisfied)].meaning : (struct recognition){ROLE_NONE, CAUSE_COUNT};
}

enum cause recognise_builder(struct recogniser *recogniser, const char *method) {
    for (uint32_t left = satisfied_rules(recogniser, VIA, method); left; left &= left - 1) {
        const struct rule *rule = &rules[__builtin_ctz(left)];
        if (rule->via && rule->meaning.role == ROLE_PART)
            return rule->meaning.cause;
    }
    return CAUSE_COUNT;
}
