#include "runtime/formats/profile_facts.h"

#define AT(field) offsetof(struct snapshot_facts, field)

const struct profile_fact profile_facts[] = {
    {"jtally", PROFILE_TEXT, AT(version)},
    {"jvm", PROFILE_TEXT, AT(jvm)},
    {"host", PROFILE_TEXT, AT(host)},
    {"command", PROFILE_TEXT, AT(command)},
    {"arguments", PROFILE_TEXT, AT(arguments)},
    {"app", PROFILE_TEXT, AT(app)},
    {"reason", PROFILE_TEXT, AT(reason)},
    {"pid", PROFILE_NUMBER, AT(pid)},
    {"start_ms", PROFILE_NUMBER, AT(start_ms)},
    {"dump_ms", PROFILE_NUMBER, AT(dump_ms)},
    {"duration_ms", PROFILE_NUMBER, AT(duration_ms)},
    {"classes_transformed", PROFILE_NUMBER, AT(classes_transformed)},
    {"locations_registered", PROFILE_NUMBER, AT(locations_registered)},
    {"transform_ms", PROFILE_NUMBER, AT(transform_ms)},
    {"dumps", PROFILE_NUMBER, AT(dumps)},
    {"attach_ms", PROFILE_NUMBER, AT(attach_ms)},
    {"attach_pause_ms", PROFILE_NUMBER, AT(attach_pause_ms)},
    {"jvm_bytes", PROFILE_NUMBER, AT(jvm_bytes)},
    {"stack_interval", PROFILE_NUMBER, AT(stack_interval)},
    {"count", PROFILE_COUNT_MODE, AT(count)},
    {"callers", PROFILE_FLAG, AT(callers)},
    {"attached", PROFILE_FLAG, AT(attached)},
    {"no_allocations", PROFILE_FLAG, AT(no_allocations)},
    {"objects_only", PROFILE_FLAG, AT(objects_only)},
    {"folded", PROFILE_FLAG, AT(folded)},
    {NULL, PROFILE_TEXT, 0},
};
