// The names in the table of CPU time, which the agent writes and the commands read.
#ifndef JTALLY_RUNTIME_CPU_CPU_TABLE_H
#define JTALLY_RUNTIME_CPU_CPU_TABLE_H

#define CPU_TABLE "cpu"

// Its measures. Each counter follows them, under perf's name for it.
#define CPU_TIME "cpu"
#define CPU_SAMPLES "cpu_samples"

enum {
    CPU_TIME_INDEX,
    CPU_SAMPLES_INDEX,
    CPU_FIRST_COUNTER_INDEX,
};

// The facts that commands use.
#define CPU_FACT_PERIOD "period"
#define CPU_FACT_PROCESSORS "processors"
#define CPU_FACT_RECOMPILING "recompiling"
#define CPU_FACT_PROCESS "process_cpu"

// Locations of time that no line of Java used.
#define CPU_COLLECTOR "<garbage collector>"
#define CPU_COMPILER "<JIT compiler>"
#define CPU_JVM "<JVM>"
#define CPU_NATIVE_THREADS "<native threads>"
#define CPU_AGENT "<jtally>"
#define CPU_FAILED "<stack walk failed>"
#define CPU_LOST "<lost samples>"
#define CPU_NOT_SAMPLED "<not sampled>"
// The location of the counters' points on the timeline.
#define CPU_ALL_THREADS "<all threads>"

#endif
