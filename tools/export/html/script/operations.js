// The methods that `operation=` named: their calls, and what one call allocates.

/** @typedef {{name: string, process?: string, thread?: string, calls: number, bytes: number, median: number, p99: number, maximum: number}} Operation */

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
    new SortableTable(byId("operations-table"), 10, "operationsOrder").show(columns, operations, usualOrder);
    byId("operations").hidden = false;
}
