#include "agent/instrument/idiom_lines.h"

#include "agent/frames/current_stack.h"
#include "agent/frames/frame_code.h"
#include "agent/frames/java_names.h"
#include "classfile/instrument/idioms.h"
#include "runtime/base/interned.h"
#include "runtime/base/tables.h"
#include "runtime/model/idiom.h"

#include <pthread.h>

enum {
    MOST_LINES = 100000, // some 10 MB
    NEARBY = 32,         // instructions on each side of a sampled one
};

struct idiom_line {
    struct place place;
    unsigned idioms; // a bit for each code_idiom
    bool was_sampled;
    UT_hash_handle hh;
};

struct scanned_method {
    const struct options *options;
    const struct code *code;
    const char *name; // NULL until it is needed
};

// No other lock is taken under this one.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct interned *method_names;
static struct idiom_line *lines;

static struct idiom_line *find_line(struct place place) {
    struct idiom_line *line = NULL;
    HASH_FIND(hh, lines, &place, SNAPSHOT_PLACE_BYTES, line);
    return line;
}

// Needs the lock. NULL if there is no room.
static struct idiom_line *line_for(const char *method, uint32_t number) {
    struct place place = {HASH_COUNT(lines) < MOST_LINES ? interned_add(&method_names, method) : NULL, number};
    struct idiom_line *line = find_line(place);
    if (!line && place.method && (line = calloc(1, sizeof *line))) {
        line->place = place;
        TABLE_ADD(lines, &line->place, SNAPSHOT_PLACE_BYTES, line);
    }
    return line;
}

static void remember(void *context, enum code_idiom idiom, uint16_t number) {
    struct scanned_method *scanned = context;
    struct class_file *file = scanned->code->file;
    const struct method *method = scanned->code->method;
    if (!scanned->name)
        scanned->name = java_names_method(&file->arena, scanned->options,
                                          &(struct member){file->name, method->name, method->descriptor});
    // With no line numbers, all that a method allocates would be taken for part of the idiom.
    if (!scanned->name || !number)
        return;
    pthread_mutex_lock(&lock);
    struct idiom_line *line = line_for(scanned->name, number);
    if (line)
        line->idioms |= 1U << idiom;
    pthread_mutex_unlock(&lock);
}

void idiom_lines_scan(const struct options *options, struct class_file *file) {
    for (struct method *method = file->methods; method < file->methods + file->method_count; method++) {
        struct code code;
        if (method->code.data && !bytes_equal(method->name, "<clinit>") && code_decode(file, method, &code) == CLASS_OK)
            idioms_find(&code, remember, &(struct scanned_method){options, &code, NULL});
    }
}

// JVMTI gives bytecode without its lines, and each takes a call to look up.
static void number_nearby(jvmtiFrameInfo frame, struct frame_code *running) {
    struct code *code = &running->code;
    for (uint32_t i = running->at > NEARBY ? running->at - NEARBY : 0; i < code->count && i <= running->at + NEARBY;
         i++)
        code->instructions[i].line = current_stack_line((jvmtiFrameInfo){frame.method, code->instructions[i].offset});
}

void idiom_lines_scan_frame(JNIEnv *jni, jvmtiFrameInfo frame, struct place place) {
    pthread_mutex_lock(&lock);
    struct idiom_line *line = line_for(place.method, place.line);
    bool is_new = line && !line->was_sampled;
    if (is_new)
        line->was_sampled = true;
    pthread_mutex_unlock(&lock);
    if (!is_new || frame.location < 0 || strstr(place.method, ".<clinit>"))
        return;
    struct frame_code running;
    if (frame_code_open(jni, frame, &running)) {
        number_nearby(frame, &running);
        idioms_find(&running.code, remember, &(struct scanned_method){NULL, &running.code, place.method});
    }
    frame_code_close(&running);
}

static const char *idiom_of(const struct row_key *key, unsigned idioms) {
    bool own_array = !key->library && !key->caller.method && snapshot_is_array(key->type);
    if ((idioms & (1U << CODE_BUILDS_LOG_TEXT)))
        return IDIOM_LOG_MESSAGE;
    if (own_array && (idioms & (1U << CODE_READS_INTO_NEW)))
        return IDIOM_READ_BUFFER;
    if (own_array && (idioms & (1U << CODE_PASSES_VARARGS)))
        return IDIOM_VARARGS;
    return (idioms & (1U << CODE_APPENDS_IN_LOOP)) ? IDIOM_APPEND_IN_LOOP : NULL;
}

void idiom_lines_mark(struct snapshot *snapshot) {
    for (struct row *row = snapshot->rows; row; row = row->hh.next) {
        struct place location = snapshot_location(&row->key);
        // Row by row, so that a thread that is loading a class never waits long.
        pthread_mutex_lock(&lock);
        const struct idiom_line *line =
            find_line((struct place){interned_find(method_names, location.method), location.line});
        row->idiom = line ? idiom_of(&row->key, line->idioms) : NULL;
        pthread_mutex_unlock(&lock);
    }
}

void idiom_lines_reset(void) {
    pthread_mutex_lock(&lock);
    TABLE_FREE(lines);
    interned_free(&method_names);
    pthread_mutex_unlock(&lock);
}
