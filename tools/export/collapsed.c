#include "tools/export/formats.h"

#include "runtime/base/spelling.h"
#include "runtime/model/grouping.h"
#include "tools/analysis/call_paths.h"
#include "tools/base/cli.h"

#include <inttypes.h>
#include <stdlib.h>

struct line {
    size_t start; // in the text
    uint64_t count;
};

// Two growing buffers: the stacks, each ended by a NUL, and a struct line for each.
struct stack_folder {
    FILE *text;
    FILE *lines;
    const struct export_request *request;
};

static void write_owner(FILE *text, const char *kind, const char *name) {
    if (!name)
        return;
    fprintf(text, "[%s ", kind);
    spell_name(text, name, ";");
    fputs("];", text);
}

static void collect(const struct call_path *path, void *context) {
    const struct stack_folder *folder = context;
    FILE *text = folder->text;
    struct line line = {(size_t)ftell(text), path->figures[folder->request->measured.index].value};
    if (!line.count)
        return;
    fputs(path->key->estimated ? "[estimated];" : "", text);
    write_owner(text, "process", path->key->process);
    write_owner(text, "thread", path->key->thread);
    for (size_t i = 0; i < path->depth; i++) {
        spell_name(text, path->frames[i].method, ";");
        if (folder->request->lines)
            fputs(grouping_suffix((struct label){.line = path->frames[i].line}).text, text);
        if (i + 1 < path->depth || path->key->type)
            fputc(';', text);
    }
    spell_name(text, path->key->type ? path->key->type : "", ";");
    fputc('\0', text);
    fwrite(&line, sizeof line, 1, folder->lines);
}

static int compare_lines(const void *a, const void *b, void *text) {
    return strcmp((char *)text + ((const struct line *)a)->start, (char *)text + ((const struct line *)b)->start);
}

void formats_write_collapsed(FILE *out, const struct snapshot *snapshot, const struct export_request *request) {
    char *text = NULL;
    char *index = NULL;
    size_t text_size;
    size_t index_size;
    struct stack_folder folder = {open_memstream(&text, &text_size), open_memstream(&index, &index_size), request};
    cli_need_memory(folder.text && folder.lines);
    call_paths_walk_table(snapshot, request->measured.table, collect, &folder);
    cli_need_memory(!ferror(folder.text) && !ferror(folder.lines) && fclose(folder.text) == 0 &&
                    fclose(folder.lines) == 0);
    struct line *sorted = (struct line *)index;
    size_t count = index_size / sizeof *sorted;
    qsort_r(sorted, count, sizeof *sorted, compare_lines, text);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && compare_lines(&sorted[i], &sorted[i + 1], text) == 0)
            sorted[i + 1].count = snapshot_sum(sorted[i + 1].count, sorted[i].count);
        else if (formats_divide(request, sorted[i].count))
            fprintf(out, "%s %" PRIu64 "\n", text + sorted[i].start, formats_divide(request, sorted[i].count));
    }
    free(index);
    free(text);
}
