#include "tools/jars/compare.h"

#include "classfile/format/assemble.h"
#include "tools/base/cli.h"

// Decoding checks the instructions, and assembling walks the frames and tables.
static bool decode_sound(struct class_file *file, struct method *method, struct code *code) {
    bool sound = code_decode(file, method, code) == CLASS_OK && code_assemble(code, NULL) == CLASS_OK;
    cli_need_memory(sound || file->error.status != CLASS_NO_MEMORY);
    method->new_code = (struct bytes){0};
    return sound;
}

bool compare_is_sound(struct class_file *file) {
    struct code code;
    for (struct method *method = file->methods; method < file->methods + file->method_count; method++)
        if (method->code.data && !decode_sound(file, method, &code))
            return false;
    return true;
}

static struct bytes written(struct class_file *file) {
    struct bytes bytes = class_bytes(file);
    cli_need_memory(bytes.data);
    return bytes;
}

// A jump may have been widened, and then its opcode differs.
static bool same_instruction(const struct instruction *original, const struct instruction *candidate) {
    if (original->line != candidate->line)
        return false;
    if (opcode_table[original->opcode].operand == OPERAND_JUMP)
        return opcode_table[candidate->opcode].operand == OPERAND_JUMP;
    return original->opcode == candidate->opcode && original->operand == candidate->operand;
}

static bool keeps_instructions(const struct code *before, const struct code *after) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < after->count && found < before->count; i++)
        found += same_instruction(&before->instructions[found], &after->instructions[i]);
    if (found == before->count && before->handler_count <= after->handler_count)
        return true;
    code_fail(before, CLASS_MALFORMED, before->instructions[found].offset,
              "an instruction or handler is missing, or on another line");
    return false;
}

// Puts the original code back into the rewritten class: what follows the pool must then be the original's bytes.
static bool keeps_the_rest(const struct class_file *before, struct class_file *after) {
    for (uint16_t i = 0; i < before->method_count; i++)
        after->methods[i].new_code = after->methods[i].code.data ? before->methods[i].code : (struct bytes){0};
    const struct bytes pool = before->pool.original;
    size_t added = after->pool.original.length - pool.length;
    if (after->pool.original.length < pool.length || class_size(after) != before->source.length + added)
        return false;
    size_t pool_end = (size_t)(pool.data - before->source.data) + pool.length;
    return before->major_version == after->major_version && before->minor_version == after->minor_version &&
           memcmp(pool.data, after->pool.original.data, pool.length) == 0 &&
           memcmp(pool.data + pool.length, written(after).data + pool_end + added, before->source.length - pool_end) ==
               0;
}

static bool compare_parsed(struct class_file *before, struct class_file *after, struct problem *problem) {
    if (before->method_count != after->method_count || !keeps_the_rest(before, after))
        return problem_set(problem, "something other than code has changed");
    for (uint16_t i = 0; i < before->method_count; i++) {
        struct code original;
        struct code rewritten;
        if (bytes_same(before->methods[i].code, after->methods[i].code))
            continue;
        if (!decode_sound(after, &after->methods[i], &rewritten))
            return problem_set(problem, "%s", class_error_text(after));
        if (code_decode(before, &before->methods[i], &original) != CLASS_OK ||
            !keeps_instructions(&original, &rewritten))
            return problem_set(problem, "%s", class_error_text(before));
    }
    return true;
}

bool compare_rewritten(struct class_file *before, struct bytes after, struct problem *problem) {
    if (!bytes_same(written(before), before->source))
        return problem_set(problem, "the unchanged class is not written back byte for byte");
    struct class_file file;
    enum class_status status = class_parse(&file, after);
    cli_need_memory(status != CLASS_NO_MEMORY);
    bool same = status == CLASS_OK ? compare_parsed(before, &file, problem)
                                   : problem_set(problem, "%s", class_error_text(&file));
    class_release(&file);
    return same;
}
