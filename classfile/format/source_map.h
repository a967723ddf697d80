// Reads a SourceDebugExtension attribute (JSR 45), which maps the lines in a class back to the source that was written.
// Kotlin and Scala 3 number inlined code past the end of the file, and a JSP's class has the lines of generated Java.
#ifndef CLASSFILE_FORMAT_SOURCE_MAP_H
#define CLASSFILE_FORMAT_SOURCE_MAP_H

#include "classfile/format/bytes.h"

// The class's lines from `first` to `last` start at `source_line`, which goes up by one every `step` of them.
struct line_range {
    uint16_t first, last, source_line;
    uint16_t step; // 0 if they all stand for one line
};

struct source_map {
    const struct line_range *ranges; // of two that overlap, the earlier holds
    size_t count;
    uint16_t other_lines; // what a line in no range stands for
};

// False if the class's lines are to stay as they are: the text is no map, changes nothing, or memory ran out.
// The ranges live in the arena.
bool source_map_parse(struct arena *arena, struct bytes text, struct bytes class_name, struct source_map *map);

// The line in the class's own source file. Inlined code gets the line that called it. The result is 0 for code that has
// no place in that file, such as generated code and the files that a JSP includes.
uint16_t source_map_line(const struct source_map *map, uint16_t line);

#endif
