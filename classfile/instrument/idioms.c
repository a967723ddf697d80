// These are the shapes that javac gives, and kotlinc and scalac mostly share. Another shape only costs a finding.
#include "classfile/instrument/idioms.h"

#include "classfile/format/descriptor.h"

enum {
    MOST_SEARCHED = 400, // instructions, from the one that starts a search
    NOWHERE = -1,
    LAST_ARRAY_STORE = OP_POP - 1,
    FIRST_ARRAY_STORE = OP_ASTORE_3 + 1,
};

struct idiom_search {
    const struct code *code;
    idiom_listener *found;
    void *context;
};

static bool ends_with(struct bytes text, const char *end) {
    size_t length = strlen(end);
    return text.length >= length && memcmp(text.data + text.length - length, end, length) == 0;
}

static bool is_one_of(struct bytes name, const char *const *names) {
    while (*names && !bytes_equal(name, *names))
        names++;
    return *names != NULL;
}

// What an instruction calls; all empty if it is no call.
static struct member callee_at(const struct code *code, int32_t index) {
    struct member callee = {0};
    const struct instruction *call = &code->instructions[index];
    if (call->opcode >= OP_INVOKEVIRTUAL && call->opcode <= OP_INVOKEDYNAMIC)
        pool_member(&code->file->pool, call->operand, &callee);
    return callee;
}

static int32_t earliest_searched(int32_t index) {
    return index > MOST_SEARCHED ? index - MOST_SEARCHED : 0;
}

static int32_t latest_searched(const struct code *code, int32_t index) {
    return index + MOST_SEARCHED < (int32_t)code->count ? index + MOST_SEARCHED : (int32_t)code->count - 1;
}

static bool loads_reference(uint8_t opcode) {
    return opcode == OP_ALOAD || (opcode >= OP_ALOAD_0 && opcode <= OP_ALOAD_3);
}

static bool stores_reference(uint8_t opcode) {
    return opcode == OP_ASTORE || (opcode >= OP_ASTORE_0 && opcode <= OP_ASTORE_3);
}

static bool ends_statement(const struct code *code, int32_t index) {
    uint8_t opcode = code->instructions[index].opcode;
    struct member callee = callee_at(code, index);
    return (opcode >= OP_ISTORE && opcode <= OP_ASTORE_3) || opcode == OP_POP || opcode == OP_PUTFIELD ||
           opcode == OP_PUTSTATIC || opcode_is_return(opcode) || opcode == OP_ATHROW ||
           (ends_with(callee.descriptor, ")V") && !bytes_equal(callee.name, "<init>"));
}

static int32_t start_of_statement(const struct code *code, int32_t index) {
    int32_t start = index;
    while (start > earliest_searched(index) && !ends_statement(code, start - 1))
        start--;
    return start;
}

static bool is_builder(struct bytes type) {
    return bytes_equal(type, "java/lang/StringBuilder") || bytes_equal(type, "java/lang/StringBuffer");
}

static bool concatenates(struct member callee) {
    return bytes_start_with(callee.name, "makeConcat") ||
           (is_builder(callee.owner) && bytes_equal(callee.name, "toString")) ||
           (bytes_equal(callee.owner, "java/lang/String") && bytes_equal(callee.name, "concat"));
}

// A concatenation that is compiled to a builder may be spread over several lines.
static void report_text(const struct idiom_search *search, enum code_idiom idiom, int32_t last) {
    const struct code *code = search->code;
    for (int32_t i = start_of_statement(code, last); i <= last; i++)
        if (i == last || is_builder(callee_at(code, i).owner))
            search->found(search->context, idiom, code->instructions[i].line);
}

// Whether the instruction reads the variable that `store` writes. Of fields, only those of `this` are sure to be one.
static bool reads_variable(const struct code *code, int32_t index, const struct instruction *store) {
    const struct instruction *load = &code->instructions[index];
    if (load->operand != store->operand)
        return false;
    if (store->opcode != OP_PUTFIELD)
        return store->opcode == OP_PUTSTATIC ? load->opcode == OP_GETSTATIC : loads_reference(load->opcode);
    int32_t owner = index > 1 && load[-1].opcode == OP_DUP ? index - 2 : index - 1;
    return load->opcode == OP_GETFIELD && owner >= 0 && code->instructions[owner].opcode == OP_ALOAD_0 &&
           !(code->method->access & ACCESS_STATIC);
}

// As opposed to testing the string, or taking a part of it.
static bool concatenates_variable(const struct code *code, int32_t last, const struct instruction *store) {
    for (int32_t i = start_of_statement(code, last); i < last; i++) {
        struct member next = callee_at(code, i + 1);
        bool inspected = opcode_is_conditional(code->instructions[i + 1].opcode) ||
                         (bytes_equal(next.owner, "java/lang/String") && !bytes_equal(next.name, "valueOf") &&
                          !bytes_equal(next.name, "concat"));
        if (reads_variable(code, i, store) && !inspected)
            return true;
    }
    return false;
}

static bool is_jump(const struct instruction *instruction) {
    return opcode_table[instruction->opcode].operand == OPERAND_JUMP;
}

// The first instruction of the innermost loop around this one, or NOWHERE.
static int32_t start_of_loop(const struct code *code, int32_t index) {
    for (int32_t i = index; i <= latest_searched(code, index); i++)
        if (is_jump(&code->instructions[i]) && code->instructions[i].operand <= index)
            return code->instructions[i].operand;
    return NOWHERE;
}

// Whether every turn of the loop gives the variable a fresh value before it gets to `last`.
static bool starts_afresh(const struct code *code, int32_t loop, int32_t last, const struct instruction *store) {
    int32_t skipped_until = 0;
    for (int32_t i = loop > earliest_searched(last) ? loop : earliest_searched(last); i < last; i++) {
        const struct instruction *instruction = &code->instructions[i];
        if (is_jump(instruction) && instruction->operand <= last && instruction->operand > skipped_until)
            skipped_until = instruction->operand;
        bool same = instruction->opcode == store->opcode && instruction->operand == store->operand;
        if (same && i >= skipped_until &&
            !(i > 0 && concatenates(callee_at(code, i - 1)) && concatenates_variable(code, i - 1, store)))
            return true;
    }
    return false;
}

static void find_appending(const struct idiom_search *search, int32_t index) {
    const struct code *code = search->code;
    const struct instruction *store = &code->instructions[index + 1];
    if (!stores_reference(store->opcode) && store->opcode != OP_PUTFIELD && store->opcode != OP_PUTSTATIC)
        return;
    int32_t loop = concatenates_variable(code, index, store) ? start_of_loop(code, index) : NOWHERE;
    if (loop != NOWHERE && !starts_afresh(code, loop, index, store))
        report_text(search, CODE_APPENDS_IN_LOOP, index);
}

// Log4j 2 can write a message without allocating, so nothing would show that its usual levels were switched off.
static bool logs_quietly(struct member callee) {
    static const char *const quiet[] = {"trace", "debug", "finest", "finer", "fine", "config", NULL};
    static const char *const usual[] = {"info", "log", NULL};
    if (!ends_with(callee.owner, "Logger") && !ends_with(callee.owner, "/Log"))
        return false;
    return is_one_of(callee.name, quiet) ||
           (is_one_of(callee.name, usual) && !bytes_start_with(callee.owner, "org/apache/logging/"));
}

static bool fetches_argument(uint8_t opcode) {
    return loads_reference(opcode) || opcode == OP_GETSTATIC || opcode == OP_GETFIELD || opcode == OP_CHECKCAST;
}

static void find_log_text(const struct idiom_search *search, int32_t call) {
    static const char *const builders[] = {"format", "formatted", "toString", "valueOf", "join", NULL};
    const struct code *code = search->code;
    int32_t last = call - 1;
    while (last > earliest_searched(call) && fetches_argument(code->instructions[last].opcode))
        last--; // an exception or a parameter may follow the message
    struct member maker = callee_at(code, last);
    if (concatenates(maker) || (is_one_of(maker.name, builders) && ends_with(maker.descriptor, ")Ljava/lang/String;")))
        report_text(search, CODE_BUILDS_LOG_TEXT, last);
}

static bool takes_array_last(struct bytes descriptor) {
    struct cursor cursor = {.source = descriptor};
    struct bytes last = {0};
    for (struct bytes type; descriptor_next_parameter(&cursor, &type);)
        last = type;
    return bytes_start_with(last, "[");
}

// The array is made with a constant length, and then each element is stored after a dup and its index.
static void find_varargs(const struct idiom_search *search, int32_t creation) {
    const struct code *code = search->code;
    const struct instruction *length = &code->instructions[creation - 1];
    bool constant = (length->opcode >= OP_ICONST_0 && length->opcode <= OP_ICONST_0 + 5) || length->opcode == OP_BIPUSH;
    int32_t next = creation + 1;
    if (!constant || (length->opcode != OP_ICONST_0 && code->instructions[next].opcode != OP_DUP))
        return;
    int32_t stores_left = length->opcode == OP_BIPUSH ? length->operand : length->opcode - OP_ICONST_0;
    for (; stores_left > 0 && next < latest_searched(code, creation); next++) {
        uint8_t opcode = code->instructions[next].opcode;
        stores_left -= opcode >= FIRST_ARRAY_STORE && opcode <= LAST_ARRAY_STORE;
    }
    struct member callee = callee_at(code, next);
    // An empty array for toArray only names a type.
    if (!stores_left && callee.descriptor.data && takes_array_last(callee.descriptor) &&
        !bytes_equal(callee.name, "toArray"))
        search->found(search->context, CODE_PASSES_VARARGS, code->instructions[creation].line);
}

// A method with the name `read` may fill only part of its array, unlike readFully.
static void find_read_buffer(const struct idiom_search *search, int32_t creation) {
    const struct code *code = search->code;
    const struct instruction *length = &code->instructions[creation - 1], *store = &code->instructions[creation + 1];
    bool fixed = length->opcode == OP_SIPUSH || length->opcode == OP_LDC || length->opcode == OP_LDC_W ||
                 length->opcode == OP_GETSTATIC || length->opcode == OP_GETFIELD;
    bool passed = !stores_reference(store->opcode);
    for (int32_t i = creation + 1; fixed && i <= latest_searched(code, creation); i++) {
        struct member callee = callee_at(code, i);
        if (passed && bytes_equal(callee.name, "read") && bytes_start_with(callee.descriptor, "([")) {
            search->found(search->context, CODE_READS_INTO_NEW, code->instructions[creation].line);
            return;
        }
        passed =
            (passed && !ends_statement(code, i)) || (stores_reference(store->opcode) && reads_variable(code, i, store));
    }
}

void idioms_find(const struct code *code, idiom_listener *found, void *context) {
    struct idiom_search search = {code, found, context};
    // Each of these needs an instruction on either side.
    for (int32_t i = 1; i + 1 < (int32_t)code->count; i++) {
        uint8_t opcode = code->instructions[i].opcode;
        struct member callee = callee_at(code, i);
        if (opcode == OP_NEWARRAY)
            find_read_buffer(&search, i);
        if (opcode == OP_NEWARRAY || opcode == OP_ANEWARRAY)
            find_varargs(&search, i);
        else if (callee.name.data && concatenates(callee))
            find_appending(&search, i);
        else if (callee.name.data && logs_quietly(callee))
            find_log_text(&search, i);
    }
}
