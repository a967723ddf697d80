// The processes of a merge that the selection is about, and the calls that divide their figures.

/** @typedef {Totals & {name: string, file?: string, duration_ms: number, jvm_bytes: number}} Process */

/** @type {Process[]} */
const allProcesses = data.processes ?? [];

/**
 * By its filter, or by a search that finds nothing but processes. Undefined unless that leaves some out.
 * @returns {Process[] | undefined}
 */
function chosenProcesses() {
    const {matches} = selection.search;
    const chosen = allProcesses.filter(({name}) => view.process ? spellName(name) === view.process : matches?.(spellName(name)));
    if (!chosen.length || chosen.length === allProcesses.length)
        return undefined;
    const isTheirs = belongsTo(chosen);
    return tables.every(table => selection.of(table).paths.every(({row}) => isTheirs(row))) ? chosen : undefined;
}

/**
 * @param {Process[]} processes
 * @returns {(row: Row) => boolean}
 */
function belongsTo(processes) {
    const keys = new Set(processes.map(({name}) => keyOfPlace(spellName(name))));
    return row => keys.has(row.process);
}

/** @type {Operation[]} */
const allOperations = data.operations ?? [];

/** The operation that a divisor names. `--per` takes the end of a name, in any letter case. */
function operationNamed(/** @type {string} */ divisor) {
    const known = allOperations.map(({name}) => spellName(name)), end = divisor.toLowerCase();
    return known.find(name => name === divisor) ??
           known.find(name => [".", "$"].some(mark => name.toLowerCase().endsWith(mark + end)));
}

/** @type {(divisor: string) => boolean} */
const isNumberOfCalls = divisor => /^[\d\s,_]+[kmg]?$/i.test(divisor);

/**
 * What divides a measure's figures, or 0: the calls of the chosen processes and threads, as with `--per`.
 * @param {Measure} measure A level is not made by calls.
 * @param {{process?: string, thread?: string}} [within] What one row of a table is about.
 */
function callsThatDivide(measure, within = {}) {
    if (measure.kind !== "counter" || !view.per)
        return 0;
    const processes = within.process ? [within.process] : chosenProcesses()?.map(({name}) => spellName(name));
    const wantedThread = within.thread ?? view.thread, operation = operationNamed(view.per);
    if (!operation) // a filter of the command may have left out the operation's own rows
        return view.per === VIEW_DEFAULTS.per && (isNumberOfCalls(view.per) || !processes) ? Number(data.per.calls) : 0;
    return allOperations.filter(({name, process = "", thread}) => spellName(name) === operation &&
                                                                  (!processes || processes.includes(spellName(process))) &&
                                                                  (!thread || !wantedThread || spellName(thread) === wantedThread))
        .reduce((sum, {calls}) => sum + calls, 0);
}
