// The table that `operation=` fills: a row for each operation, whose name stands as the site. A row's distribution
// holds the bytes of each outermost call.
#ifndef JTALLY_RUNTIME_MODEL_OPERATIONS_H
#define JTALLY_RUNTIME_MODEL_OPERATIONS_H

#define OPERATIONS_TABLE "operations"

// Its measures.
#define OPERATIONS_CALLS "calls"
#define OPERATIONS_OUTERMOST "outermost_calls" // not within another call of the same operation
#define OPERATIONS_BYTES "operation_bytes"
#define OPERATIONS_ROUNDED "rounded_calls" // whose bytes the distribution gives to within 1%

#endif
