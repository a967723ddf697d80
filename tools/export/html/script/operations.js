// The methods that `operation=` named: their calls, what one call allocates, and where its time goes.

/** @typedef {{name: string, process?: string, thread?: string, calls: number, bytes: number, median: number, p99: number, maximum: number}} Operation */

/** @typedef {{time: number, parts: [string, number][]}} CallSplit In nanoseconds. */
/** @typedef {{name: string, mean: CallSplit, median: CallSplit, p99: CallSplit, slowest: CallSplit}} OperationTime */

/** @type {OperationTime[]} */
const operationTimes = data.operation_times ?? [];

/** Such as `socket 80%, CPU 20%`. */
function spellSplit(/** @type {CallSplit} */ {time, parts}) {
    return parts.filter(([, part]) => part > 0.01 * time).sort((a, b) => b[1] - a[1])
        .map(([name, part]) => `${name} ${Math.round(100 * part / time)}%`).join(", ");
}

/** A sentence on the slowest operation, or nothing. */
function describeCallTime() {
    const [slowest] = [...operationTimes].sort((a, b) => b.mean.time - a.mean.time);
    return slowest ? ` A call of ${withoutPackage(spellName(slowest.name))} takes ${spellDuration(slowest.mean.time)} on average: ` +
                     `${spellSplit(slowest.mean)}.` : "";
}

function showOperationTimes() {
    /** @type {Column<OperationTime>[]} */
    const columns = [
        ...nameColumns([["Operation", "method", (/** @type {OperationTime} */ {name}) => spellName(name)]]),
        numberColumn("Mean time", ({mean}) => mean.time, spellDuration),
        numberColumn("Median", ({median}) => median.time, spellDuration),
        numberColumn("99th percentile", ({p99}) => p99.time, spellDuration),
        textColumn("Where it goes (estimated)", ({mean}) => spellSplit(mean)),
        textColumn("In the slowest 1%", ({slowest}) => spellSplit(slowest)),
    ];
    byId("times-table").hidden = false;
    new SortableTable(byId("times-table"), 10, "timesOrder").show(columns, operationTimes, columns[1].value);
}

function showOperations(/** @type {Operation[]} */ operations) {
    const processColumn = textColumn("Process", (/** @type {Operation} */ {process}) => spellName(process ?? ""));
    /** @type {Column<Operation>[]} */
    const columns = [
        ...nameColumns([["Operation", "method", (/** @type {Operation} */ {name}) => spellName(name)]]),
        ...(operations.some(({process}) => process) ? [processColumn] : []),
        numberColumn("Calls", ({calls}) => calls),
        numberColumn("Mean bytes", ({calls, bytes}) => bytes / calls || 0),
        numberColumn("Median", ({median}) => median),
        numberColumn("99th percentile", ({p99}) => p99),
        numberColumn("Maximum", ({maximum}) => maximum),
    ];
    const usualOrder = columns.find(({title}) => title === "Calls")?.value;
    byId("operations").hidden = false;
    if (operationTimes.length)
        showOperationTimes();
    new SortableTable(byId("operations-table"), 10, "operationsOrder").show(columns, operations, usualOrder);
}
