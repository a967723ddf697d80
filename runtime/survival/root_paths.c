#include "runtime/survival/root_paths.h"

#include "runtime/base/spelling.h"
#include "runtime/base/tables.h"

#include <math.h>

#define THREAD_LOCAL_VALUE "java.lang.ThreadLocal$ThreadLocalMap$Entry.value"

enum {
    MOST_STEPS = 40,
    MOST_ROOT_PATHS = 20000, // beyond these, the rest of a new path is left out
    MOST_SHOWN = 10,
    MOST_CHAIN_FIELDS = 3,
    // In place of a link's kind.
    STEP_TO_END = 14,
    STEP_LEFT_OUT,
};

// How an object is held. Hashed as bytes.
struct path_step {
    uintptr_t kind;
    uintptr_t weak;
    const char *name;
    // For the value of a ThreadLocal: how that ThreadLocal is itself held.
    uintptr_t key_kind;
    const char *key_name;
};

// The steps that many paths have in common.
struct root_path {
    struct path_key {
        struct root_path *before;
        struct path_step step;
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
    struct root_path *paths;
    struct traced_object {
        struct root_path *path;
        uint32_t chain; // its distance from the start of its chain
        bool wanted;
    } * objects;
};

static struct path_step plain_step_to(const struct tracing *tracing, const struct heap_object *object) {
    const struct heap_namer *namer = tracing->namer;
    uint32_t holder_type = tracing->graph->objects[object->holder].type, index = object->link.index;
    struct path_step step = {.kind = object->link.kind};
    if (step.kind == LINK_STATIC_FIELD || step.kind == LINK_STATIC_OF_UNLOADABLE)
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
static struct path_step step_to(const struct tracing *tracing, const struct heap_object *object) {
    const struct heap_graph *graph = tracing->graph;
    struct path_step step = plain_step_to(tracing, object);
    if (step.kind != LINK_FIELD || strcmp(step.name, THREAD_LOCAL_VALUE) != 0)
        return step;
    const struct heap_object *entry = &graph->objects[object->holder];
    step.key_kind = STEP_LEFT_OUT;
    for (uint32_t i = entry->first_edge; i; i = graph->edges[i].next) {
        if (!tracing->namer->is_weak(tracing->namer->context, entry->type, graph->edges[i].link.index))
            continue;
        struct path_step key = plain_step_to(tracing, &graph->objects[graph->edges[i].target]);
        step.key_kind = key.weak ? STEP_LEFT_OUT : key.kind;
        step.key_name = key.weak ? NULL : key.name;
    }
    return step;
}

static struct root_path *find(const struct tracing *tracing, struct path_key key) {
    struct root_path *path = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes the bytes of pointers for garbage
    HASH_FIND(hh, tracing->paths, &key, sizeof key, path);
    return path;
}

static struct root_path *append(struct tracing *tracing, struct root_path *before, struct path_step step) {
    struct path_key key = {before, step};
    struct root_path *path = find(tracing, key);
    if (!path && (path = calloc(1, sizeof *path))) {
        path->key = key;
        path->length = before ? before->length + 1 : 1;
        TABLE_ADD(tracing->paths, &path->key, sizeof key, path);
    }
    return path;
}

// A map of maps takes the same step twice. Only the third time is it a cycle. The steps to a class
// are a path of their own.
static struct root_path *extend(struct tracing *tracing, struct root_path *before, struct path_step step) {
    struct root_path *latest = NULL;
    for (struct root_path *earlier = before; earlier; earlier = earlier->key.before) {
        bool same = memcmp(&earlier->key.step, &step, sizeof step) == 0;
        if (!same && earlier->key.step.kind == LINK_STATIC_OF_UNLOADABLE)
            break;
        if (!same)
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
                (HASH_COUNT(tracing->paths) < MOST_ROOT_PATHS || find(tracing, (struct path_key){before, step}));
    return append(tracing, before, fits ? step : (struct path_step){.kind = STEP_LEFT_OUT});
}

static void lengthen_chain(struct traced_object *object, const struct traced_object *holder, const char *field) {
    struct root_path *path = object->path = holder->path;
    object->chain = holder->chain + 1;
    path->longest_chain = object->chain > path->longest_chain ? object->chain : path->longest_chain;
    size_t i = 0;
    while (i < MOST_CHAIN_FIELDS && path->chain_fields[i] && path->chain_fields[i] != field)
        i++;
    if (i < MOST_CHAIN_FIELDS)
        path->chain_fields[i] = field;
}

static bool trace(struct tracing *tracing, uint32_t number) {
    const struct heap_object *object = &tracing->graph->objects[number];
    struct traced_object *traced = &tracing->objects[number], *holder = &tracing->objects[object->holder];
    struct path_step step = step_to(tracing, object);
    if (step.kind == LINK_FIELD && !step.weak && tracing->graph->objects[object->holder].type == object->type)
        lengthen_chain(traced, holder, step.name);
    else
        traced->path = extend(tracing, heap_graph_is_root(object->link) ? NULL : holder->path, step);
    return traced->path != NULL;
}

static bool trace_ends(struct tracing *tracing, const struct path_end *ends, size_t count) {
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
    for (const struct path_end *end = ends; end < ends + count; end++) {
        struct root_path *path = tracing->objects[end->object].path;
        if (!path)
            continue;
        const char *type = tracing->namer->type(tracing->namer->context, graph->objects[end->object].type);
        if (!(path = append(tracing, path, (struct path_step){.kind = STEP_TO_END, .name = type})))
            return false;
        path->bytes += end->bytes;
        path->objects += end->objects;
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
        [LINK_STATIC_OF_UNLOADABLE] = "static field ",
        [LINK_ELEMENT] = "an element of ",
        [LINK_CLASS] = "the class of an instance of ",
        [LINK_OF_CLASS] = "the loader or a constant of class ",
        [STEP_LEFT_OUT] = "further steps, which are left out",
    };
    fputs(words[kind] ? words[kind] : "", out);
    spell_name(out, name ? name : "", "");
}

// From the last static field on, or from the root. Returns the steps before that field, if it has any.
static const struct root_path *write_steps(FILE *out, const struct root_path *path) {
    const struct path_step *step = &path->key.step;
    bool is_first = !path->key.before || step->kind == LINK_STATIC_OF_UNLOADABLE;
    const struct root_path *rest = is_first ? path->key.before : write_steps(out, path->key.before);
    fputs(is_first ? "    " : "    -> ", out);
    write_holder(out, step->kind, step->name);
    fputs(step->weak ? " (a soft, weak, final or phantom reference)" : "", out);
    fputs(path->comes_round ? " (the path comes round to this step repeatedly)\n" : "\n", out);
    if (step->key_kind == STEP_LEFT_OUT) {
        fputs("         of a ThreadLocal that nothing holds any more\n", out);
    } else if (step->key_kind) {
        fputs("         of the ThreadLocal in ", out);
        write_holder(out, step->key_kind, step->key_name);
        fputc('\n', out);
    }
    for (size_t i = 0; i < MOST_CHAIN_FIELDS && path->chain_fields[i]; i++) {
        fputs(i ? " or " : "    -> field ", out);
        spell_name(out, path->chain_fields[i], "");
    }
    if (path->longest_chain)
        fprintf(out, ", in a chain of up to %s\n", spell_number(path->longest_chain).text);
    return rest;
}

static int by_falling_bytes(const struct root_path *a, const struct root_path *b) {
    return TABLE_ORDER(b->bytes, a->bytes);
}

static void write_commonest(FILE *out, struct tracing *tracing) {
    HASH_SORT(tracing->paths, by_falling_bytes);
    double total = 0, rest = 0;
    size_t count = 0;
    for (const struct root_path *path = tracing->paths; path; path = path->hh.next)
        total += path->bytes;
    for (const struct root_path *path = tracing->paths; path && path->bytes > 0; path = path->hh.next) {
        if (++count > MOST_SHOWN) {
            rest += path->bytes;
            continue;
        }
        fprintf(out, "\n%.0f%%: about %s bytes in %s object%s of type ", 100 * path->bytes / total,
                spell_number((uint64_t)path->bytes).text, spell_number((uint64_t)llround(path->objects)).text,
                llround(path->objects) == 1 ? "" : "s");
        spell_name(out, path->key.step.name, "");
        fputs(", held by\n", out);
        for (const struct root_path *steps = path->key.before; (steps = write_steps(out, steps));)
            fputs("  That static field lasts until its class is unloaded. The class is kept by\n", out);
    }
    if (count > MOST_SHOWN)
        fprintf(out, "\n%.0f%% is held in %zu other ways.\n", 100 * rest / total, count - MOST_SHOWN);
}

// An end can add two more: its steps that are left out, and its type.
uint64_t root_paths_most(uint64_t end_count) {
    return (end_count * MOST_STEPS < MOST_ROOT_PATHS ? end_count * MOST_STEPS : MOST_ROOT_PATHS) + 2 * end_count;
}

bool root_paths_write(FILE *out, const struct heap_graph *graph, const struct heap_namer *namer,
                      const struct path_end *ends, size_t end_count) {
    struct tracing tracing = {graph, namer, NULL, calloc(graph->object_count + 1, sizeof *tracing.objects)};
    bool traced = tracing.objects && trace_ends(&tracing, ends, end_count);
    if (traced)
        write_commonest(out, &tracing);
    TABLE_FREE(tracing.paths);
    free(tracing.objects);
    return traced;
}
