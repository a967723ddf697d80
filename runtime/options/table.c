#include "runtime/options/table.h"

#include <string.h>
#include <strings.h>

#define VALUE(name_, kind_, field, takes_, initial_)                                                       \
    .name = (name_), .kind = OPTION_##kind_, .offset = offsetof(struct options, field), .takes = (takes_), \
    .initial = (initial_)
#define SWITCH(name_, field, initial_) VALUE(name_, SWITCH, field, NULL, #initial_)

// aprof's options come first and in its order, which the `Arguments` line keeps.
const struct option option_table[] = {
    {VALUE("config.file", PATH, config_file, "FILE", "aprof.config"),
     .help = "Options to apply before these, if the file exists."},
    {VALUE("file", PATH, file, "FILE", "aprof.txt"),
     .help = "The text report; empty for none. The last run of # becomes the report's number."},
    {SWITCH("file.append", file_append, false), .help = "Add each report to the file instead of replacing it."},
    {VALUE("filecount", NUMBER, filecount, "N", "0"), .help = "Take report numbers modulo N; 0 for no limit."},
    {VALUE("threshold", PERCENT, threshold, "PERCENT", "0.01"),
     .help = "Fold rows with no more than this share of the bytes and objects."},
    {VALUE("level", NUMBER, level, "N", "2"), .help = "Below 0, fold the whole type view into one row."},
    {VALUE("time", INTERVAL, interval_ns, "TIME", "1m"),
     .help = "Time between reports; 0 for reports at start and exit only."},
    {VALUE("interval", INTERVAL, interval_ns, "TIME", "1m"), .alias = true, .help = "The same as time."},
    {SWITCH("verbose", verbose, false), .help = "Log each class rewritten and each report."},
    {SWITCH("verbose.redefinition", verbose_redefinition, false),
     .help = "As verbose, and rewrite loaded classes one at a time, logging each."},
    {SWITCH("verbose.tracked", verbose_tracked, false), .help = "Log which methods are tracked."},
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
    {SWITCH("reflect", reflect, true), .help = "Count clones and what reflection creates."},
    {SWITCH("unknown", unknown, false), .ignored = true,
     .help = "the report's header always says how much was not seen."},
    {SWITCH("size", size, true), .help = "Show bytes as well as objects in the text report."},
    {VALUE("exclude", PATTERNS, exclude, "CLASSES", ""),
     .help = "Leave these classes unchanged and uncounted: exact names, or patterns."},
    {VALUE("signature", LIST, signature, "METHODS", "java.lang.String.<init>"),
     .help = "Show these locations with their parameter types."},
    {VALUE("aggregate", LIST, aggregate, "PREFIXES", ""),
     .help = "Drop the digits that follow these prefixes in class names."},
    {VALUE("track", LIST, track, "METHODS", ""),
     .help = "Charge what these methods allocate to their callers: Class.method or Class.*."},
    {VALUE("track.file", PATH, track_file, "FILE", ""), .help = "More methods to track."},
    {SWITCH("track.file.replace", track_file_replace, false), .ignored = true,
     .help = "the whole JDK is tracked, with no list to replace; -callers turns that off."},
    {VALUE("histogram", LIST, histogram, "LENGTHS", ""),
     .help = "Count arrays by length, in buckets with these bounds."},
    {VALUE("histogram.file", PATH, histogram_file, "FILE", ""), .help = "Bounds for each array type."},
    {VALUE("port", NUMBER, port, "PORT", "0"),
     .help = "Serve dumps on this TCP port of the loopback interface; 0 for none."},
    {SWITCH("lines", lines, false), .help = "Show locations as Class.method:LINE in the text report."},
    {SWITCH("callers", callers, true),
     .help = "Charge what library code allocates to its caller. Off is the cheapest mode."},
    {VALUE("library", PATTERNS, library, "PATTERNS", ""),
     .help = "Treat matching classes as library code, like the JDK."},
    {VALUE("app", LIST, app, "PACKAGES", ""),
     .help = "Your own code, or auto to work that out. Everything else is library code."},
    {VALUE("include", PATTERNS, include, "PATTERNS", ""), .help = "Rewrite and count only the matching classes."},
    {SWITCH("threads", threads, false), .help = "Also break the totals down by thread name."},
    {VALUE("data", PATH, data, "FILE", ""), .help = "Also write the whole profile, as JSON, with each report."},
    {VALUE("metrics.file", PATH, metrics_file, "FILE", ""),
     .help = "Also write the totals for Prometheus with each report."},
    {VALUE("stacks", SIZE, stacks_bytes, "SIZE", "0"),
     .help = "Sample a full stack about every SIZE bytes, such as 512k (JDK 11 and later)."},
    {VALUE("timeline", PERIOD, timeline_ns, "TIME", "0"),
     .help = "Record allocation over time at this period, from 10us up."},
    {SWITCH("live", live, false),
     .help = "Follow a sample of each location's objects, to find what survives and what leaks."},
    {VALUE("cpu", PERIOD, cpu_ns, "TIME", "0"),
     .help = "Sample each thread's stack once in this much of its CPU time, such as 10ms, from 100us up."},
    {SWITCH("cpu.timers", cpu_timers, false), .help = "Sample with timers, even where perf events are allowed."},
    {VALUE("counters", LIST, counters, "EVENTS", ""),
     .help = "Also charge these perf events to stacks, such as page-faults,cycles,instructions."},
    {SWITCH("allocations", allocations, true),
     .help = "Count allocations. Off rewrites no class for them, and needs cpu or causal."},
    {VALUE("operation", LIST, operation, "METHODS", ""),
     .help = "Count these methods' calls, and what each call allocates: pkg.Class.method."},
    {VALUE("causal", PATH, causal, "FILE", ""),
     .help = "Run causal experiments, and add them to this .coz file. Allocations are then counted only if asked for."},
    {VALUE("progress", PATH, progress, "CLASS:LINE", ""),
     .help = "For causal: a line that runs once for each unit of work. One operation may stand in its place."},
    {VALUE("scope", LIST, scope, "PACKAGES", ""),
     .help = "For causal: the packages or classes whose lines to try. The default is your own code."},
    {VALUE("causal.duration", INTERVAL, causal_duration_ns, "TIME", "0"),
     .help = "End the experiments after this long, if the ranking is not clear sooner; 0 for no limit."},
    {SWITCH("inline.limits", inline_limits, true),
     .help = "Raise HotSpot's inlining limits to make up for the bytes that counting adds."},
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

static bool is_on(const struct option *option) {
    return strcmp(option->initial, "true") == 0;
}

// A switch is shown in the form that changes it.
static int write_form(FILE *out, const struct option *option) {
    if (option->takes)
        return fprintf(out, "%s=%s", option->name, option->takes);
    return fprintf(out, "%c%s", is_on(option) ? '-' : '+', option->name);
}

static const char *shown_default(const struct option *option) {
    return option->takes ? option->initial : is_on(option) ? "on" : "off";
}

static const char *help_opening(const struct option *option) {
    return option->ignored ? "No effect: " : "";
}

void option_write_help(FILE *out) {
    fputs(
        "Usage: java -agentpath:libjtally.so=OPTION:OPTION:... ...\n\n"
        "Separate options with : or a comma. +NAME turns a switch on, and -NAME turns it off. A TIME is such as\n"
        "500ms, 10s, 2m or 1h. In an output path, %p is the process id and %t the start time. Defaults are in [].\n\n",
        out);
    for (const struct option *option = option_table; option->name; option++) {
        fputs("  ", out);
        int width = write_form(out, option);
        fprintf(out, "%*s%s%s", 31 - width, "", help_opening(option), option->help);
        if (*shown_default(option))
            fprintf(out, " [%s]", shown_default(option));
        fputc('\n', out);
    }
}

void option_write_markdown(FILE *out) {
    fputs("| Option | Default | Meaning |\n|---|---|---|\n", out);
    for (const struct option *option = option_table; option->name; option++) {
        const char *quote = option->takes && *option->initial ? "`" : "";
        fputs("| `", out);
        write_form(out, option);
        fprintf(out, "` | %s%s%s | %s%s |\n", quote, shown_default(option), quote, help_opening(option), option->help);
    }
}
