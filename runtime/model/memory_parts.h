// The parts that a process's resident memory is divided into, and the limits that it can run into.
#ifndef JTALLY_RUNTIME_MODEL_MEMORY_PARTS_H
#define JTALLY_RUNTIME_MODEL_MEMORY_PARTS_H

enum memory_part {
    PART_HEAP,
    PART_GC_TABLES,
    PART_METASPACE,
    PART_CODE,
    PART_STACKS,
    PART_DIRECT, // what -XX:MaxDirectMemorySize limits
    PART_MAPPED,
    PART_MALLOC_USED, // with Unsafe, the foreign-memory API, zlib and JNI libraries
    PART_MALLOC_FREE,
    PART_LIBRARIES,
    PART_JTALLY,
    PART_UNEXPLAINED,
    MEMORY_PARTS,
};

enum memory_limit {
    LIMIT_HEAP,
    LIMIT_METASPACE,
    LIMIT_CLASS_SPACE,
    LIMIT_CODE_CACHE,
    LIMIT_DIRECT,
    LIMIT_ADDRESS_SPACE,
    LIMIT_THREADS,  // a count
    LIMIT_MAPPINGS, // a count
    LIMIT_CONTAINER,
    LIMIT_MACHINE,
    MEMORY_LIMITS,
};

#endif
