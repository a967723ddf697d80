// libFuzzer's entry: whatever the text of a source map, nothing crashes, and every range is in order.
#include "classfile/format/source_map.h"
#include "tests/unit/support/exact_arena.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const classes[] = {"MainKt", "MainKt$sort$$inlined$sortedBy$1",
                                          "org/apache/jsp/my_002dpage_jsp"};
    for (size_t i = 0; i < sizeof classes / sizeof classes[0]; i++) {
        struct arena arena = {0};
        struct source_map map;
        bool parsed = source_map_parse(&arena, (struct bytes){data, size}, bytes_of(classes[i]), &map);
        for (size_t j = 0; parsed && j < map.count; j++) {
            if (map.ranges[j].first > map.ranges[j].last)
                abort();
            source_map_line(&map, map.ranges[j].last);
        }
        arena_release(&arena);
    }
    return 0;
}
