// The description is a tree of elements with attributes, whose strings stand in one table before it.
#include "tools/export/jfr/jfr_types.h"

#include "tools/base/cli.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FIELDS = 10,
    MOST_STRINGS = 512,
};

struct jfr_field {
    const char *name, *label;
    enum jfr_type type;
    enum jfr_type content; // an annotation that gives a number its unit, or 0
    bool array;
};

struct jfr_declaration {
    const char *name, *label;
    const char *category; // of an event
    bool simple;          // readers put its one field in its place
    struct jfr_field fields[MOST_FIELDS + 1];
};

// clang-format off
#define START_TIME {"startTime", "Start Time", JFR_LONG, JFR_TIMESTAMP}
#define DURATION {"duration", "Duration", JFR_LONG, JFR_TIMESPAN}
#define EVENT_THREAD {"eventThread", "Event Thread", JFR_THREAD}
#define STACK_TRACE {"stackTrace", "Stack Trace", JFR_STACK_TRACE}
#define WAIT_FIELDS START_TIME, DURATION, EVENT_THREAD, STACK_TRACE
#define ADDRESS {"address", "Address", JFR_LONG}
#define TIMEOUT {"timeout", "Timeout", JFR_LONG, JFR_TIMESPAN}
#define PEER {"host", "Remote Host", JFR_STRING}, {"address", "Remote Address", JFR_STRING}, \
    {"port", "Remote Port", JFR_INT}
#define BYTES_READ {"bytesRead", "Bytes Read", JFR_LONG, JFR_DATA_AMOUNT}
#define BYTES_WRITTEN {"bytesWritten", "Bytes Written", JFR_LONG, JFR_DATA_AMOUNT}
#define TEXT_VALUE .fields = {{"value", NULL, JFR_STRING}}

// Fields that are left out here are zero.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
static const struct jfr_declaration declarations[JFR_TYPES] = {
    [JFR_BOOLEAN] = {"boolean"},
    [JFR_INT] = {"int"},
    [JFR_LONG] = {"long"},
    [JFR_STRING] = {"java.lang.String"},

    [JFR_CONTENT_TYPE] = {"jdk.jfr.ContentType"},
    [JFR_LABEL] = {"jdk.jfr.Label", TEXT_VALUE},
    [JFR_CATEGORY] = {"jdk.jfr.Category", .fields = {{"value", NULL, JFR_STRING, .array = true}}},
    [JFR_TIMESTAMP] = {"jdk.jfr.Timestamp", TEXT_VALUE},
    [JFR_TIMESPAN] = {"jdk.jfr.Timespan", TEXT_VALUE},
    [JFR_DATA_AMOUNT] = {"jdk.jfr.DataAmount", TEXT_VALUE},

    [JFR_SYMBOL] = {"jdk.types.Symbol", "Symbol", .simple = true, .fields = {{"string", "String", JFR_STRING}}},
    [JFR_CLASS_LOADER] = {"jdk.types.ClassLoader", "Java Class Loader", .fields = {
        {"type", "Type", JFR_CLASS},
        {"name", "Name", JFR_SYMBOL}}},
    [JFR_PACKAGE] = {"jdk.types.Package", "Package", .fields = {
        {"name", "Name", JFR_SYMBOL},
        {"exported", "Exported", JFR_BOOLEAN}}},
    [JFR_CLASS] = {"java.lang.Class", "Java Class", .fields = {
        {"classLoader", "Class Loader", JFR_CLASS_LOADER},
        {"name", "Name", JFR_SYMBOL},
        {"package", "Package", JFR_PACKAGE},
        {"modifiers", "Access Modifiers", JFR_INT}}},
    [JFR_METHOD] = {"jdk.types.Method", "Java Method", .fields = {
        {"type", "Type", JFR_CLASS},
        {"name", "Name", JFR_SYMBOL},
        {"descriptor", "Descriptor", JFR_SYMBOL},
        {"modifiers", "Access Modifiers", JFR_INT},
        {"hidden", "Hidden", JFR_BOOLEAN}}},
    [JFR_FRAME_TYPE] = {"jdk.types.FrameType", "Frame Type", .simple = true, .fields = {
        {"description", "Description", JFR_STRING}}},
    [JFR_STACK_FRAME] = {"jdk.types.StackFrame", .fields = {
        {"method", "Java Method", JFR_METHOD},
        {"lineNumber", "Line Number", JFR_INT},
        {"bytecodeIndex", "Bytecode Index", JFR_INT},
        {"type", "Frame Type", JFR_FRAME_TYPE}}},
    [JFR_STACK_TRACE] = {"jdk.types.StackTrace", "Stack Trace", .fields = {
        {"truncated", "Truncated", JFR_BOOLEAN},
        {"frames", "Stack Frames", JFR_STACK_FRAME, .array = true}}},
    [JFR_THREAD] = {"java.lang.Thread", "Thread", .fields = {
        {"osName", "OS Thread Name", JFR_STRING},
        {"osThreadId", "OS Thread Id", JFR_LONG},
        {"javaName", "Java Thread Name", JFR_STRING},
        {"javaThreadId", "Java Thread Id", JFR_LONG}}},
    [JFR_THREAD_STATE] = {"jdk.types.ThreadState", "Java Thread State", .simple = true, .fields = {
        {"name", "Name", JFR_STRING}}},
    [JFR_OLD_OBJECT] = {"jdk.types.OldObject", "Old Object", .fields = {
        {"address", "Memory Address", JFR_LONG},
        {"type", "Java Class", JFR_CLASS},
        {"description", "Object Description", JFR_STRING}}},

    [JFR_ALLOCATION_SAMPLE] = {"jdk.ObjectAllocationSample", "Object Allocation Sample", "Java Application", .fields = {
        START_TIME, EVENT_THREAD, STACK_TRACE,
        {"objectClass", "Object Class", JFR_CLASS},
        {"weight", "Sample Weight", JFR_LONG, JFR_DATA_AMOUNT}}},
    // The same bytes again, for Mission Control's TLAB page, which knows this name from JDK 9. Under today's name,
    // async-profiler's converter would add them to the samples.
    [JFR_ALLOCATION_IN_TLAB] = {"com.oracle.jdk.ObjectAllocationInNewTLAB", "Allocation in new TLAB",
                                "Java Application", .fields = {
        START_TIME, EVENT_THREAD, STACK_TRACE,
        {"objectClass", "Object Class", JFR_CLASS},
        {"allocationSize", "Allocation Size", JFR_LONG, JFR_DATA_AMOUNT},
        {"tlabSize", "TLAB Size", JFR_LONG, JFR_DATA_AMOUNT}}},
    [JFR_EXECUTION_SAMPLE] = {"jdk.ExecutionSample", "Method Profiling Sample", "Java Virtual Machine", .fields = {
        START_TIME,
        {"sampledThread", "Thread", JFR_THREAD},
        STACK_TRACE,
        {"state", "Thread State", JFR_THREAD_STATE}}},
    [JFR_OLD_OBJECT_SAMPLE] = {"jdk.OldObjectSample", "Old Object Sample", "Java Virtual Machine", .fields = {
        START_TIME, DURATION, EVENT_THREAD, STACK_TRACE,
        {"allocationTime", "Allocation Time", JFR_LONG, JFR_TIMESTAMP},
        {"objectSize", "Object Size", JFR_LONG, JFR_DATA_AMOUNT},
        {"objectAge", "Object Age", JFR_LONG, JFR_TIMESPAN},
        {"lastKnownHeapUsage", "Last Known Heap Usage", JFR_LONG, JFR_DATA_AMOUNT},
        {"object", "Object", JFR_OLD_OBJECT},
        {"arrayElements", "Array Elements", JFR_INT}}},
    [JFR_COLLECTION] = {"jdk.GarbageCollection", "Garbage Collection", "Java Virtual Machine", .fields = {
        START_TIME, DURATION, EVENT_THREAD,
        {"gcId", "GC Identifier", JFR_INT},
        {"name", "Name", JFR_STRING},
        {"cause", "Cause", JFR_STRING},
        {"sumOfPauses", "Sum of Pauses", JFR_LONG, JFR_TIMESPAN},
        {"longestPause", "Longest Pause", JFR_LONG, JFR_TIMESPAN}}},
    [JFR_PAUSE] = {"jdk.GCPhasePause", "GC Phase Pause", "Java Virtual Machine", .fields = {
        START_TIME, DURATION, EVENT_THREAD,
        {"gcId", "GC Identifier", JFR_INT},
        {"name", "Name", JFR_STRING}}},
    [JFR_MONITOR_ENTER] = {"jdk.JavaMonitorEnter", "Java Monitor Blocked", "Java Application", .fields = {
        WAIT_FIELDS,
        {"monitorClass", "Monitor Class", JFR_CLASS},
        {"previousOwner", "Previous Monitor Owner", JFR_THREAD},
        ADDRESS}},
    [JFR_MONITOR_WAIT] = {"jdk.JavaMonitorWait", "Java Monitor Wait", "Java Application", .fields = {
        WAIT_FIELDS,
        {"monitorClass", "Monitor Class", JFR_CLASS},
        {"notifier", "Notifier Thread", JFR_THREAD},
        TIMEOUT,
        {"timedOut", "Timed Out", JFR_BOOLEAN},
        ADDRESS}},
    [JFR_THREAD_PARK] = {"jdk.ThreadPark", "Java Thread Park", "Java Application", .fields = {
        WAIT_FIELDS,
        {"parkedClass", "Class Parked On", JFR_CLASS},
        TIMEOUT,
        {"until", "Park Until", JFR_LONG, JFR_TIMESTAMP},
        ADDRESS}},
    [JFR_THREAD_SLEEP] = {"jdk.ThreadSleep", "Java Thread Sleep", "Java Application", .fields = {
        WAIT_FIELDS, {"time", "Sleep Time", JFR_LONG, JFR_TIMESPAN}}},
    [JFR_SOCKET_READ] = {"jdk.SocketRead", "Socket Read", "Java Application", .fields = {
        WAIT_FIELDS, PEER, TIMEOUT, BYTES_READ, {"endOfStream", "End of Stream", JFR_BOOLEAN}}},
    [JFR_SOCKET_WRITE] = {"jdk.SocketWrite", "Socket Write", "Java Application", .fields = {
        WAIT_FIELDS, PEER, BYTES_WRITTEN}},
    [JFR_FILE_READ] = {"jdk.FileRead", "File Read", "Java Application", .fields = {
        WAIT_FIELDS, {"path", "Path", JFR_STRING}, BYTES_READ, {"endOfFile", "End of File", JFR_BOOLEAN}}},
    [JFR_FILE_WRITE] = {"jdk.FileWrite", "File Write", "Java Application", .fields = {
        WAIT_FIELDS, {"path", "Path", JFR_STRING}, BYTES_WRITTEN}},
    [JFR_ACTIVE_SETTING] = {"jdk.ActiveSetting", "Recording Setting", "Flight Recorder", .fields = {
        START_TIME,
        {"id", "Event Id", JFR_LONG},
        {"name", "Setting Name", JFR_STRING},
        {"value", "Setting Value", JFR_STRING}}},
    [JFR_NOTE] = {"jtally.Note", "Note", "jtally", .fields = {START_TIME, {"text", "Text", JFR_STRING}}},
    [JFR_FIGURE] = {"jtally.Figure", "Figure", "jtally", .fields = {
        START_TIME, EVENT_THREAD, STACK_TRACE,
        {"value", "Value", JFR_LONG},
        {"estimated", "Estimated", JFR_BOOLEAN},
        {"measure", "Measure", JFR_STRING},
        {"unit", "Unit", JFR_STRING}}},
};
// clang-format on

struct jfr_description {
    struct jfr_bytes tree;
    const char *strings[MOST_STRINGS];
    size_t string_count;
    char numbers[JFR_TYPES][4]; // the types' ids as text
};

static void put_string(struct jfr_description *description, const char *text) {
    size_t index = 0;
    while (index < description->string_count && strcmp(description->strings[index], text) != 0)
        index++;
    cli_need_memory(index < MOST_STRINGS);
    description->strings[index] = text;
    description->string_count += index == description->string_count;
    jfr_bytes_number(&description->tree, index);
}

// The attributes are pairs of a name and a value, and end with NULL. A pair with no value is left out. The children
// must be written next.
#define PUT_ELEMENT(description, name, children, ...) \
    put_element(description, name, children, (const char *const[]){__VA_ARGS__, NULL})

static void put_element(struct jfr_description *description, const char *name, size_t children,
                        const char *const *attributes) {
    size_t count = 0;
    for (const char *const *pair = attributes; *pair; pair += 2)
        count += pair[1] != NULL;
    put_string(description, name);
    jfr_bytes_number(&description->tree, count);
    for (const char *const *pair = attributes; *pair; pair += 2) {
        if (pair[1]) {
            put_string(description, pair[0]);
            put_string(description, pair[1]);
        }
    }
    jfr_bytes_number(&description->tree, children);
}

static void put_annotation(struct jfr_description *description, enum jfr_type type, const char *value) {
    PUT_ELEMENT(description, "annotation", 0, "class", description->numbers[type],
                type == JFR_CATEGORY ? "value-0" : "value", value);
}

static void put_field(struct jfr_description *description, const struct jfr_field *field) {
    bool pooled = field->type >= JFR_SYMBOL && field->type != JFR_STACK_FRAME;
    PUT_ELEMENT(description, "field", (size_t)(field->label != NULL) + (field->content != 0), "name", field->name,
                "class", description->numbers[field->type], "constantPool", pooled ? "true" : NULL, "dimension",
                field->array ? "1" : NULL);
    if (field->label)
        put_annotation(description, JFR_LABEL, field->label);
    if (field->content)
        put_annotation(description, field->content, field->content == JFR_DATA_AMOUNT ? "BYTES" : "TICKS");
}

static void put_type(struct jfr_description *description, enum jfr_type type) {
    const struct jfr_declaration *declaration = &declarations[type];
    bool is_annotation = type >= JFR_CONTENT_TYPE && type <= JFR_DATA_AMOUNT;
    bool is_content = type >= JFR_TIMESTAMP && type <= JFR_DATA_AMOUNT;
    const char *parent = is_annotation           ? "java.lang.annotation.Annotation"
                         : declaration->category ? "jdk.jfr.Event"
                                                 : NULL;
    size_t fields = 0;
    while (declaration->fields[fields].name)
        fields++;
    PUT_ELEMENT(description, "class",
                fields + is_content + (declaration->label != NULL) + (declaration->category != NULL), "id",
                description->numbers[type], "name", declaration->name, "superType", parent, "simpleType",
                declaration->simple ? "true" : NULL);
    for (size_t i = 0; i < fields; i++)
        put_field(description, &declaration->fields[i]);
    if (is_content)
        put_annotation(description, JFR_CONTENT_TYPE, NULL);
    if (declaration->label)
        put_annotation(description, JFR_LABEL, declaration->label);
    if (declaration->category)
        put_annotation(description, JFR_CATEGORY, declaration->category);
}

void jfr_types_write(struct jfr_bytes *chunk) {
    struct jfr_description description = {0};
    for (unsigned type = 0; type < JFR_TYPES; type++)
        snprintf(description.numbers[type], sizeof description.numbers[type], "%u", type);
    PUT_ELEMENT(&description, "root", 2, NULL);
    PUT_ELEMENT(&description, "metadata", JFR_TYPES - JFR_BOOLEAN, NULL);
    for (enum jfr_type type = JFR_BOOLEAN; type < JFR_TYPES; type++)
        put_type(&description, type);
    PUT_ELEMENT(&description, "region", 0, "locale", "en_US", "gmtOffset", "0");

    struct jfr_bytes record = {0};
    const uint64_t time = 0, duration = 0, id = 1;
    JFR_BYTES_NUMBERS(&record, JFR_METADATA, time, duration, id, description.string_count);
    for (size_t i = 0; i < description.string_count; i++)
        jfr_bytes_string(&record, description.strings[i]);
    jfr_bytes_append(&record, description.tree.data, description.tree.size);
    jfr_bytes_record(chunk, &record);
    free(record.data);
    free(description.tree.data);
}
