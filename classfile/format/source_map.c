// A map names the generated file and its default stratum, and then lists strata, each with its files and line ranges:
//
//     SMAP            *S Kotlin                          *S KotlinDebug
//     Main.kt         *F                                 *F
//     Kotlin          + 1 Main.kt                        + 1 Main.kt
//                     MainKt                             MainKt
//                     + 2 _Collections.kt                *L
//                     kotlin/collections/CollectionsKt   4#1:13,3
//                     *L                                 *E
//                     1#1,12:1
//                     1557#2,3:13
//
// The default stratum says where each line was written. The one whose name adds `Debug` says where it was inlined.
#include "classfile/format/source_map.h"

#include <ctype.h>

enum {
    MOST_RANGES = UINT16_MAX,
    ESCAPE_LENGTH = 5, // Jasper spells a character that a class's name cannot hold as in `_002d`
};

struct mapped_file {
    uint32_t id;
    struct bytes name, path;
};

// How sure it is that a file is the class's own.
enum kinship {
    KIN_NONE,
    KIN_LISTED_FIRST,
    KIN_SAME_NAME,
    KIN_HOLDS_CLASS,
};

struct map_reader {
    struct bytes class_name, generated_name, stratum_name;
    struct cursor strata; // stands after the header
    struct buffer ranges;
    bool damaged;
};

// Has no data at the end of the text.
static struct bytes take_line(struct cursor *text) {
    if (text->position >= text->source.length)
        return (struct bytes){0};
    struct bytes line = {text->source.data + text->position, 0};
    size_t left = text->source.length - text->position;
    while (line.length < left && line.data[line.length] != '\n' && line.data[line.length] != '\r')
        line.length++;
    bool crlf = line.length + 1 < left && line.data[line.length] == '\r' && line.data[line.length + 1] == '\n';
    text->position += line.length + 1 + crlf;
    while (line.length && isblank(line.data[line.length - 1]))
        line.length--;
    return line;
}

static void skip_blanks(struct cursor *line) {
    while (line->position < line->source.length && isblank(line->source.data[line->position]))
        line->position++;
}

static bool take_sign(struct cursor *line, char sign) {
    skip_blanks(line);
    bool found = line->position < line->source.length && line->source.data[line->position] == (uint8_t)sign;
    line->position += found;
    return found;
}

// A number that is too large for a line stays too large, and never wraps.
static uint32_t take_number(struct cursor *line) {
    skip_blanks(line);
    size_t start = line->position;
    uint32_t number = 0;
    for (; line->position < line->source.length && isdigit(line->source.data[line->position]); line->position++)
        number = number > UINT16_MAX ? number : number * 10 + (uint32_t)(line->source.data[line->position] - '0');
    line->failed |= line->position == start;
    return number;
}

static struct bytes take_rest(struct cursor *line) {
    skip_blanks(line);
    return cursor_take(line, line->source.length - line->position);
}

static bool opens_stratum(struct bytes line, struct bytes name, const char *suffix) {
    struct cursor words = {.source = line};
    cursor_take(&words, strlen("*S"));
    skip_blanks(&words);
    return bytes_same(cursor_take(&words, name.length), name) && bytes_equal(take_rest(&words), suffix);
}

// What follows the heading of a section, such as `*F`, in the default stratum or in the one with a suffix to its name.
static struct cursor find_section(const struct map_reader *reader, const char *suffix, const char *heading) {
    struct cursor text = reader->strata;
    bool in_stratum = false;
    for (struct bytes line; (line = take_line(&text)).data;) {
        if (bytes_start_with(line, "*S"))
            in_stratum = opens_stratum(line, reader->stratum_name, suffix);
        else if (in_stratum && bytes_equal(line, heading))
            break;
    }
    return text;
}

// False at the end of the section.
static bool take_entry(struct cursor *section, struct cursor *entry) {
    do
        *entry = (struct cursor){.source = take_line(section)};
    while (entry->source.data && !entry->source.length);
    return entry->source.data && entry->source.data[0] != '*';
}

static bool is_escape(const uint8_t *at, const uint8_t *end) {
    return end - at >= ESCAPE_LENGTH && at[0] == '_' && isxdigit(at[1]) && isxdigit(at[2]) && isxdigit(at[3]) &&
           isxdigit(at[4]);
}

// Whether `my-page.jsp` is what became `org/apache/jsp/my_002dpage_jsp`. Their letters and digits tell.
static bool is_page_of(struct bytes file_name, struct bytes class_name) {
    const uint8_t *slash = memrchr(class_name.data, '/', class_name.length);
    const uint8_t *end = class_name.data + class_name.length;
    size_t matched = 0;
    for (const uint8_t *at = slash ? slash + 1 : class_name.data; at < end && *at != '$'; at++) {
        if (is_escape(at, end)) {
            at += ESCAPE_LENGTH - 1;
        } else if (*at < 0x80 && isalnum(*at)) {
            while (matched < file_name.length && (file_name.data[matched] >= 0x80 || !isalnum(file_name.data[matched])))
                matched++;
            if (matched == file_name.length || file_name.data[matched++] != *at)
                return false;
        }
    }
    return matched == file_name.length;
}

// Kotlin gives, as a file's path, the class that the code was written in.
static bool encloses(struct bytes path, struct bytes class_name) {
    return path.length && class_name.length >= path.length && memcmp(class_name.data, path.data, path.length) == 0 &&
           (class_name.length == path.length || class_name.data[path.length] == '$');
}

static enum kinship kinship_of(const struct map_reader *reader, const struct mapped_file *file) {
    if (encloses(file->path, reader->class_name) || is_page_of(file->name, reader->class_name))
        return KIN_HOLDS_CLASS;
    return bytes_same(file->name, reader->generated_name) ? KIN_SAME_NAME : KIN_LISTED_FIRST;
}

static enum kinship find_own_file(struct map_reader *reader, const char *suffix, struct mapped_file *own) {
    enum kinship best = KIN_NONE;
    struct cursor section = find_section(reader, suffix, "*F");
    for (struct cursor entry; take_entry(&section, &entry);) {
        bool has_path = take_sign(&entry, '+');
        struct mapped_file file = {.id = take_number(&entry)};
        file.name = take_rest(&entry);
        file.path = has_path ? take_line(&section) : (struct bytes){0};
        reader->damaged |= entry.failed;
        enum kinship kinship = kinship_of(reader, &file);
        if (kinship > best) {
            best = kinship;
            *own = file;
        }
    }
    return best;
}

// An entry reads SOURCE_LINE[#FILE][,COUNT]:LINE[,STEP], and one with no file has that of the entry before it.
// Returns whether every entry maps lines of this file to themselves.
static bool add_ranges(struct map_reader *reader, const char *suffix, uint32_t own_id) {
    bool unchanged = true;
    uint32_t file_id = 0;
    struct cursor section = find_section(reader, suffix, "*L");
    for (struct cursor entry; take_entry(&section, &entry);) {
        uint32_t source_line = take_number(&entry);
        file_id = take_sign(&entry, '#') ? take_number(&entry) : file_id;
        uint64_t count = take_sign(&entry, ',') ? take_number(&entry) : 1;
        entry.failed |= !take_sign(&entry, ':');
        uint32_t first = take_number(&entry);
        uint32_t step = take_sign(&entry, ',') ? take_number(&entry) : 1;
        reader->damaged |= !cursor_finished(&entry) || reader->ranges.length / sizeof(struct line_range) >= MOST_RANGES;
        unchanged &= file_id == own_id && source_line == first && step == 1;
        if (reader->damaged || file_id != own_id || !count || first > UINT16_MAX || source_line > UINT16_MAX)
            continue;
        uint64_t last = first + (step ? count * step - 1 : 0);
        // Before Kotlin 1.4, the count of a call's range was that of the lines inlined there.
        struct line_range range = {.first = (uint16_t)first,
                                   .last = (uint16_t)(last < UINT16_MAX ? last : UINT16_MAX),
                                   .source_line = (uint16_t)source_line,
                                   .step = (uint16_t)(*suffix || step > UINT16_MAX ? 0 : step)};
        buffer_append(&reader->ranges, (struct bytes){(const uint8_t *)&range, sizeof range});
    }
    return unchanged;
}

bool source_map_parse(struct arena *arena, struct bytes text, struct bytes class_name, struct source_map *map) {
    static const char inlined[] = "$$inlined$";
    struct map_reader reader = {.class_name = class_name, .strata.source = text, .ranges.arena = arena};
    if (!class_name.length || !bytes_equal(take_line(&reader.strata), "SMAP"))
        return false;
    reader.generated_name = take_line(&reader.strata);
    reader.stratum_name = take_line(&reader.strata);
    struct mapped_file own = {0};
    struct mapped_file calling = {0};
    enum kinship kinship = find_own_file(&reader, "", &own);
    if (kinship == KIN_NONE)
        return false;

    // Kotlin copies the classes of an inline function to its caller. Their own lines are those of another file.
    bool copied = memmem(class_name.data, class_name.length, inlined, sizeof inlined - 1) != NULL;
    bool unchanged = false;
    if (!copied || kinship == KIN_HOLDS_CLASS) {
        if (find_own_file(&reader, "Debug", &calling) != KIN_NONE && bytes_same(calling.name, own.name))
            add_ranges(&reader, "Debug", calling.id);
        unchanged = add_ranges(&reader, "", own.id);
    }
    *map = (struct source_map){.ranges = (const void *)reader.ranges.data,
                               .count = reader.ranges.length / sizeof *map->ranges};
    map->other_lines = copied && map->count ? map->ranges[0].source_line : 0;
    return !unchanged && !reader.damaged && !reader.ranges.failed;
}

uint16_t source_map_line(const struct source_map *map, uint16_t line) {
    if (line == 0)
        return 0;
    for (size_t i = 0; i < map->count; i++) {
        const struct line_range *range = &map->ranges[i];
        if (line < range->first || line > range->last)
            continue;
        int source_line = range->source_line + (range->step ? (line - range->first) / range->step : 0);
        return source_line <= UINT16_MAX ? (uint16_t)source_line : 0;
    }
    return map->other_lines;
}
