#include "runtime/options/table.h"

#include <string.h>
#include <strings.h>

#define VALUE(name_, kind_, field, takes_, initial_)                                                       \
    .name = (name_), .kind = OPTION_##kind_, .offset = offsetof(struct options, field), .takes = (takes_), \
    .initial = (initial_)
#define SWITCH(name_, field, initial_) VALUE(name_, SWITCH, field, NULL, #initial_)

// aprof's options come first and in its order, which the `Arguments` line keeps.
// A switch is listed in the form that changes its default, so its help says what typing that form does.
const struct option option_table[] = {
    {VALUE("config.file", PATH, config_file, "FILE", "aprof.config"),
     .help = "Read options from this file, if it exists. Options that you type override it."},
    {VALUE("file", PATH, file, "FILE", "aprof.txt"),
     .help = "Write the text report here, or none if empty. ### in the name becomes the report's number."},
    {SWITCH("file.append", file_append, false), .help = "Add each report to the file instead of replacing it."},
    {VALUE("filecount", NUMBER, filecount, "N", "0"),
     .help = "Reuse the numbers of report files, so that only N files exist; 0 for no limit."},
    {VALUE("threshold", PERCENT, threshold, "PERCENT", "0.01"),
     .help = "In the text report, sum up the rows with at most this share of the bytes and objects."},
    {VALUE("level", NUMBER, level, "N", "2"),
     .help = "If negative, show the text report's view by type as one row. Other values change nothing."},
    {VALUE("time", INTERVAL, interval_ns, "TIME", "1m"),
     .help = "Write a report this often; 0 for reports at start and exit only."},
    {VALUE("interval", INTERVAL, interval_ns, "TIME", "1m"), .alias = true, .help = "The same as time."},
    {SWITCH("verbose", verbose, false),
     .help = "Log each rewritten class, each report, and how often counting took a slow path."},
    {SWITCH("verbose.redefinition", verbose_redefinition, false),
     .help = "As verbose, and rewrite loaded classes one at a time, logging each."},
    {SWITCH("verbose.tracked", verbose_tracked, false),
     .help = "Log the methods whose allocations are charged to their callers."},
    {SWITCH("verbose.eliminate.allocation", verbose_eliminate_allocation, false),
     .help = "Log the allocations that the JIT removes."},
    {SWITCH("check.eliminate.allocation", check_eliminate_allocation, false),
     .help = "Mark the allocations that the JIT removes in the report."},
    {VALUE("log.file", PATH, log_file, "FILE", ""), .help = "Add the log to this file instead of standard error."},
    {VALUE("dump.classes.dir", PATH, dump_classes_dir, "FOLDER", ""),
     .help = "Save the rewritten classes here, in package folders."},
    {SWITCH("skipdebug", skipdebug, false), .ignored = true,
     .help = "rewritten classes always keep their debug attributes."},
    {SWITCH("noframes", noframes, false), .ignored = true,
     .help = "rewritten classes always keep their stack-map frames."},
    {SWITCH("reflect", reflect, true), .help = "Do not count clones, or the objects that reflection creates."},
    {SWITCH("unknown", unknown, false), .ignored = true,
     .help = "the report's header always says how much was not seen."},
    {SWITCH("size", size, true), .help = "Show only objects in the text report, and no bytes."},
    {VALUE("exclude", PATTERNS, exclude, "CLASSES", ""),
     .help = "Do not rewrite or count these classes. Give exact names, packages or patterns."},
    {VALUE("signature", LIST, signature, "METHODS", "java.lang.String.<init>"),
     .help = "Show these methods with their parameter types, to tell overloads apart."},
    {VALUE("aggregate", LIST, aggregate, "PREFIXES", ""),
     .help = "Count generated classes as one, by dropping the digits after these prefixes."},
    {VALUE("track", LIST, track, "METHODS", ""),
     .help = "Charge what these methods allocate to their callers: Class.method or Class.*."},
    {VALUE("track.file", PATH, track_file, "FILE", ""), .help = "Read more methods to track from this file."},
    {SWITCH("track.file.replace", track_file_replace, false), .ignored = true,
     .help = "the whole JDK is tracked, with no list to replace; -callers turns that off."},
    {VALUE("histogram", LIST, histogram, "LENGTHS", ""),
     .help = "Count arrays by length, in buckets with these bounds, such as 4,16,64."},
    {VALUE("histogram.file", PATH, histogram_file, "FILE", ""),
     .help = "Read the bounds for each array type from this file."},
    {VALUE("port", NUMBER, port, "PORT", "0"),
     .help = "Serve dumps and metrics on this TCP port of the loopback interface; 0 for none."},
    {VALUE("count", COUNT, count, "WHAT", "objects"),
     .help = "objects counts each one; lines, each line's bytes, at far less cost; samples only estimates."},
    {SWITCH("lines", lines, false), .help = "Show line numbers in the text report, as Class.method:LINE."},
    {SWITCH("callers", callers, true),
     .help = "Charge what a library allocates to the library, not to your line. This costs the least."},
    {VALUE("library", PATTERNS, library, "PATTERNS", ""),
     .help = "Treat matching classes as library code, like the JDK."},
    {VALUE("app", LIST, app, "PACKAGES", ""),
     .help = "Treat only these packages as your code, and all else as libraries; auto guesses them."},
    {VALUE("include", PATTERNS, include, "PATTERNS", ""), .help = "Rewrite and count only the matching classes."},
    {SWITCH("threads", threads, false), .help = "Also break the totals down by thread name."},
    {VALUE("data", PATH, data, "FILE", ""), .help = "Also write the whole profile, as JSON, with each report."},
    {VALUE("metrics.file", PATH, metrics_file, "FILE", ""),
     .help = "Also write the totals for Prometheus with each report."},
    {VALUE("stacks", SIZE, stacks_bytes, "SIZE", "0"),
     .help = "Sample a stack about every SIZE bytes, such as 512k or auto (JDK 11 and later); 0 for none."},
    {VALUE("timeline", PERIOD, timeline_ns, "TIME", "0"),
     .help = "Record allocation over time in steps of this length, from 10us up; 0 for none."},
    {SWITCH("live", live, false),
     .help = "Follow a sample of each line's objects, to find what survives and what leaks."},
    {SWITCH("offheap", offheap, false),
     .help = "Count what each line takes and holds outside the heap. +live and +native turn it on."},
    {SWITCH("native", native, false),
     .help = "Also follow malloc and free in JNI libraries, and charge the Java line."},
    {VALUE("cpu", PERIOD, cpu_ns, "TIME", "0"),
     .help = "Sample each thread once in this much of its CPU time, from 100us up; 0 for none."},
    {SWITCH("cpu.timers", cpu_timers, false),
     .help = "Sample CPU time with timers, even where perf events are allowed."},
    {SWITCH("cpu.perf", cpu_perf, false),
     .help = "Use perf events even under a seccomp filter. Some filters end the JVM for that."},
    {VALUE("counters", LIST, counters, "EVENTS", ""),
     .help = "Also charge these perf events to stacks, such as page-faults,cycles,instructions."},
    {VALUE("wall", PERIOD, wall_ns, "TIME", "0"),
     .help = "Sample where each thread waits, and why, this often, from 100us up; 0 for none."},
    {SWITCH("allocations", allocations, true),
     .help = "Do not count allocations. Use it with cpu, to measure CPU time alone."},
    {VALUE("operation", LIST, operation, "METHODS", ""),
     .help = "Count these methods' calls, and what each call allocates: pkg.Class.method."},
    {VALUE("causal", PATH, causal, "FILE", ""),
     .help = "Measure what a faster line would gain, and add the results to this .coz file."},
    {VALUE("progress", PATH, progress, "CLASS:LINE", ""),
     .help = "With causal: a line that runs once for each unit of work. Or give one operation."},
    {VALUE("scope", LIST, scope, "PACKAGES", ""),
     .help = "With causal: try only the lines of these packages or classes, instead of all your code."},
    {VALUE("causal.duration", INTERVAL, causal_duration_ns, "TIME", "0"),
     .help = "With causal: stop after this long, if the ranking is not clear sooner; 0 for no limit."},
    {SWITCH("inline.limits", inline_limits, true),
     .help = "Leave HotSpot's inlining limits alone, instead of raising them for the counting code."},
    {SWITCH("help", help, false), .help = "List the options and exit."},
    {0},
};

const struct option *option_find(const char *name, size_t length) {
    for (const struct option *option = option_table; option->name; option++) {
        if (strlen(option->name) == length && strncasecmp(option->name, name, length) == 0)
            return option;
    }
    return NULL;
}

void *option_field(const struct options *options, const struct option *option) {
    return (char *)options + option->offset;
}

bool option_is_set(const struct options *options, const struct option *option) {
    const void *field = option_field(options, option);
    if (option->kind == OPTION_LIST || option->kind == OPTION_PATTERNS)
        return ((const struct name_list *)field)->count > 0;
    if (option->kind == OPTION_PATH)
        return **(char *const *)field != '\0';
    if (option->kind == OPTION_COUNT)
        return options->count != COUNT_OBJECTS;
    return option->kind == OPTION_SWITCH ? *(const bool *)field : memcmp(field, &(uint64_t){0}, sizeof(uint64_t)) != 0;
}

static bool is_on(const struct option *option) {
    return strcmp(option->initial, "true") == 0;
}

static int write_form(FILE *out, const struct option *option) {
    if (option->takes)
        return fprintf(out, "%s=%s", option->name, option->takes);
    return fprintf(out, "%c%s", is_on(option) ? '-' : '+', option->name);
}

// As it would be typed, between `before` and `after`. An empty default is left out with them.
static void write_default(FILE *out, const struct option *option, const char *before, const char *after) {
    if (!option->takes)
        fprintf(out, "%s%c%s%s", before, is_on(option) ? '+' : '-', option->name, after);
    else if (*option->initial)
        fprintf(out, "%s%s%s", before, option->initial, after);
}

static const char *help_opening(const struct option *option) {
    return option->ignored ? "No effect: " : "";
}

void option_write_help(FILE *out) {
    fputs("Usage: java -agentpath:libjtally.so=OPTION:OPTION:... ...\n\n"
          "Separate options with : or a comma. +NAME turns a switch on, and -NAME turns it off. A TIME is such as\n"
          "500ms, 10s, 2m or 1h. In an output path, %p is the process id and %t the start time.\n"
          "Each line says what typing that option does.\n\n",
          out);
    for (const struct option *option = option_table; option->name; option++) {
        fputs("  ", out);
        int width = write_form(out, option);
        fprintf(out, "%*s%s%s", 31 - width, "", help_opening(option), option->help);
        write_default(out, option, " [default: ", "]");
        fputc('\n', out);
    }
}

void option_write_markdown(FILE *out) {
    fputs("| Option | Default | What typing it does |\n|---|---|---|\n", out);
    for (const struct option *option = option_table; option->name; option++) {
        fputs("| `", out);
        write_form(out, option);
        fputs("` | ", out);
        write_default(out, option, "`", "`");
        fprintf(out, " | %s%s |\n", help_opening(option), option->help);
    }
}
