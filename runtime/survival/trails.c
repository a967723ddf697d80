#include "runtime/survival/trails.h"

#include "runtime/base/spelling.h"
#include "runtime/base/tables.h"

#include <math.h>

#define THREAD_LOCAL_VALUE "java.lang.ThreadLocal$ThreadLocalMap$Entry.value"

enum {
    MOST_STEPS = 40,
    MOST_TRAILS = 20000, // beyond these, the rest of a new path is left out
    MOST_SHOWN = 10,
    MOST_CHAIN_FIELDS = 3,
    // In place of a link's kind.
    STEP_TO_END = 14,
    STEP_LEFT_OUT,
};

// How an object is held. Hashed as bytes.
struct trail_step {
    uintptr_t kind;
    uintptr_t weak;
    const char *name;
    // For the value of a ThreadLocal: how that ThreadLocal is itself held.
    uintptr_t key_kind;
    const char *key_name;
};

// The steps that many paths have in common.
struct trail {
    struct trail_key {
        struct trail *before;
        struct trail_step step;
    } key;
    unsigned length;
    bool comes_round; // the steps since an earlier one like it may repeat any number of times
    // Links from an object to another of its class, which follow the step and make no steps of their own.
    const char *chain_fields[MOST_CHAIN_FIELDS];
    uint32_t longest_chain;
    double bytes, objects; // of the ends
    UT_hash_handle hh;
};

struct tracing {
    const struct heap_graph *graph;
    const struct heap_namer *namer;
    struct trail *trails;
    struct traced_object {
        struct trail *trail;
        uint32_t chain; // its distance from the start of its chain
        bool wanted;
    } * objects;
};

static struct trail_step plain_step_to(const struct tracing *tracing, const struct heap_object *object) {
    const struct heap_namer *namer = tracing->namer;
    uint32_t holder_type = tracing->graph->objects[object->holder].type, index = object->link.index;
    struct trail_step step = {.kind = object->link.kind};
    if (step.kind == LINK_STATIC_FIELD)
        step.name = namer->field(namer->context, object->holder, index);
    else if (step.kind == LINK_LOCAL_VARIABLE)
        step.name = namer->method(namer->context, index);
    else if (step.kind == LINK_FIELD)
        step.name = namer->field(namer->context, holder_type, index);
    else if (step.kind == LINK_ELEMENT || step.kind == LINK_CLASS)
        step.name = namer->type(namer->context, holder_type);
    else if (step.kind == LINK_OF_CLASS)
        step.name = namer->type(namer->context, object->holder);
    step.weak = step.kind == LINK_FIELD && namer->is_weak(namer->context, holder_type, index);
    return step;
}

// The path to a ThreadLocal's value leads through the JDK alone. It is the key that the user's own field holds.
static struct trail_step step_to(const struct tracing *tracing, const struct heap_object *object) {
    const struct heap_graph *graph = tracing->graph;
    struct trail_step step = plain_step_to(tracing, object);
    if (step.kind != LINK_FIELD || strcmp(step.name, THREAD_LOCAL_VALUE) != 0)
        return step;
    const struct heap_object *entry = &graph->objects[object->holder];
    step.key_kind = STEP_LEFT_OUT;
    for (uint32_t i = entry->first_edge; i; i = graph->edges[i].next) {
        if (!tracing->namer->is_weak(tracing->namer->context, entry->type, graph->edges[i].link.index))
            continue;
        struct trail_step key = plain_step_to(tracing, &graph->objects[graph->edges[i].target]);
        step.key_kind = key.weak ? STEP_LEFT_OUT : key.kind;
        step.key_name = key.weak ? NULL : key.name;
    }
    return step;
}

static struct trail *find(const struct tracing *tracing, struct trail_key key) {
    struct trail *trail = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes the bytes of pointers for garbage
    HASH_FIND(hh, tracing->trails, &key, sizeof key, trail);
    return trail;
}

static struct trail *append(struct tracing *tracing, struct trail *before, struct trail_step step) {
    struct trail_key key = {before, step};
    struct trail *trail = find(tracing, key);
    if (!trail && (trail = calloc(1, sizeof *trail))) {
        trail->key = key;
        trail->length = before ? before->length + 1 : 1;
        TABLE_ADD(tracing->trails, &trail->key, sizeof key, trail);
    }
    return trail;
}

// A map of maps takes the same step twice. Only the third time is it a cycle.
static struct trail *extend(struct tracing *tracing, struct trail *before, struct trail_step step) {
    struct trail *latest = NULL;
    for (struct trail *earlier = before; earlier; earlier = earlier->key.before) {
        if (memcmp(&earlier->key.step, &step, sizeof step) != 0)
            continue;
        if (latest) {
            latest->comes_round = true;
            return latest;
        }
        latest = earlier;
    }
    if (before && before->key.step.kind == STEP_LEFT_OUT)
        return before;
    bool fits = (!before || before->length < MOST_STEPS) &&
                (HASH_COUNT(tracing->trails) < MOST_TRAILS || find(tracing, (struct trail_key){before, step}));
    return append(tracing, before, fits ? step : (struct trail_step){.kind = STEP_LEFT_OUT});
}

static void lengthen_chain(struct traced_object *object, const struct traced_object *holder, const char *field) {
    struct trail *trail = object->trail = holder->trail;
    object->chain = holder->chain + 1;
    trail->longest_chain = object->chain > trail->longest_chain ? object->chain : trail->longest_chain;
    size_t i = 0;
    while (i < MOST_CHAIN_FIELDS && trail->chain_fields[i] && trail->chain_fields[i] != field)
        i++;
    if (i < MOST_CHAIN_FIELDS)
        trail->chain_fields[i] = field;
}

static bool trace(struct tracing *tracing, uint32_t number) {
    const struct heap_object *object = &tracing->graph->objects[number];
    struct traced_object *traced = &tracing->objects[number], *holder = &tracing->objects[object->holder];
    struct trail_step step = step_to(tracing, object);
    if (step.kind == LINK_FIELD && !step.weak && tracing->graph->objects[object->holder].type == object->type)
        lengthen_chain(traced, holder, step.name);
    else
        traced->trail = extend(tracing, heap_graph_is_root(object->link) ? NULL : holder->trail, step);
    return traced->trail != NULL;
}

static bool trace_ends(struct tracing *tracing, const struct trail_end *ends, size_t count) {
    const struct heap_graph *graph = tracing->graph;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t at = ends[i].object; !tracing->objects[at].wanted; at = graph->objects[at].holder) {
            tracing->objects[at].wanted = true;
            if (heap_graph_is_root(graph->objects[at].link))
                break;
        }
    }
    for (size_t i = 0; i < graph->reached; i++)
        if (tracing->objects[graph->order[i]].wanted && !trace(tracing, graph->order[i]))
            return false;
    for (const struct trail_end *end = ends; end < ends + count; end++) {
        struct trail *trail = tracing->objects[end->object].trail;
        if (!trail)
            continue;
        const char *type = tracing->namer->type(tracing->namer->context, graph->objects[end->object].type);
        if (!(trail = append(tracing, trail, (struct trail_step){.kind = STEP_TO_END, .name = type})))
            return false;
        trail->bytes += end->bytes;
        trail->objects += end->objects;
    }
    return true;
}

static void write_holder(FILE *out, uintptr_t kind, const char *name) {
    static const char *const words[STEP_LEFT_OUT + 1] = {
        [LINK_STATIC_FIELD] = "static field ",
        [LINK_THREAD] = "a running thread",
        [LINK_LOCAL_VARIABLE] = "a local variable of ",
        [LINK_NATIVE] = "a JNI reference",
        [LINK_JVM] = "the JVM itself",
        [LINK_FIELD] = "field ",
        [LINK_ELEMENT] = "an element of ",
        [LINK_CLASS] = "the class of an instance of ",
        [LINK_OF_CLASS] = "the loader or a constant of class ",
        [STEP_LEFT_OUT] = "further steps, which are left out",
    };
    fputs(words[kind] ? words[kind] : "", out);
    spell_name(out, name ? name : "", "");
}

static void write_steps(FILE *out, const struct trail *trail) {
    if (!trail)
        return;
    write_steps(out, trail->key.before);
    const struct trail_step *step = &trail->key.step;
    fputs(trail->key.before ? "    -> " : "    ", out);
    write_holder(out, step->kind, step->name);
    fputs(step->weak ? " (a soft, weak, final or phantom reference)" : "", out);
    fputs(trail->comes_round ? " (the path comes round to this step repeatedly)\n" : "\n", out);
    if (step->key_kind == STEP_LEFT_OUT) {
        fputs("         of a ThreadLocal that nothing holds any more\n", out);
    } else if (step->key_kind) {
        fputs("         of the ThreadLocal in ", out);
        write_holder(out, step->key_kind, step->key_name);
        fputc('\n', out);
    }
    for (size_t i = 0; i < MOST_CHAIN_FIELDS && trail->chain_fields[i]; i++) {
        fputs(i ? " or " : "    -> field ", out);
        spell_name(out, trail->chain_fields[i], "");
    }
    if (trail->longest_chain)
        fprintf(out, ", in a chain of up to %s\n", spell_number(trail->longest_chain).text);
}

static int by_falling_bytes(const struct trail *a, const struct trail *b) {
    return TABLE_ORDER(b->bytes, a->bytes);
}

static void write_commonest(FILE *out, struct tracing *tracing) {
    HASH_SORT(tracing->trails, by_falling_bytes);
    double total = 0, rest = 0;
    size_t count = 0;
    for (const struct trail *trail = tracing->trails; trail; trail = trail->hh.next)
        total += trail->bytes;
    for (const struct trail *trail = tracing->trails; trail && trail->bytes > 0; trail = trail->hh.next) {
        if (++count > MOST_SHOWN) {
            rest += trail->bytes;
            continue;
        }
        fprintf(out, "\n%.0f%%: about %s bytes in %s object%s of type ", 100 * trail->bytes / total,
                spell_number((uint64_t)trail->bytes).text, spell_number((uint64_t)llround(trail->objects)).text,
                llround(trail->objects) == 1 ? "" : "s");
        spell_name(out, trail->key.step.name, "");
        fputs(", held by\n", out);
        write_steps(out, trail->key.before);
    }
    if (count > MOST_SHOWN)
        fprintf(out, "\n%.0f%% is held in %zu other ways.\n", 100 * rest / total, count - MOST_SHOWN);
}

// An end can add two more: its steps that are left out, and its type.
uint64_t trails_most(uint64_t end_count) {
    return (end_count * MOST_STEPS < MOST_TRAILS ? end_count * MOST_STEPS : MOST_TRAILS) + 2 * end_count;
}

bool trails_write(FILE *out, const struct heap_graph *graph, const struct heap_namer *namer,
                  const struct trail_end *ends, size_t end_count) {
    struct tracing tracing = {graph, namer, NULL, calloc(graph->object_count + 1, sizeof *tracing.objects)};
    bool traced = tracing.objects && trace_ends(&tracing, ends, end_count);
    if (traced)
        write_commonest(out, &tracing);
    TABLE_FREE(tracing.trails);
    free(tracing.objects);
    return traced;
}
