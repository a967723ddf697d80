// Joins the old and new tables of a diff. Its rows keep their lines and stacks, so that a search finds those, but are
// listed and drawn by method and type, as `jtally diff` compares them.

/**
 * @typedef {object} Comparison
 * @property {any[]} old_tables
 * @property {number} old_operations What divides the figures, or 0.
 * @property {number} new_operations
 * @property {number} minimum Smaller changes of the measure that was asked for are not listed.
 * @property {boolean} by_location
 * @property {boolean} estimated
 * @property {{table: string, changes: number[][]}[]} lines Each change's location, its type, and the lines that explain it.
 * @property {[number, number][]} plain_names What a name with a compiler's serial numbers is compared as.
 */

/**
 * Gives rows that are compared with each other the same location, type and detail.
 * @param {Comparison} comparison
 * @param {string} tableName
 * @returns {(row: Row) => void}
 */
function rowPairer(comparison, tableName) {
    const plain = new Map(comparison.plain_names), subjects = new Map();
    /** @type {(...parts: number[]) => string} */
    const keyOf = (...parts) => parts.map(name => plain.get(name) ?? name).join();
    for (const [location, type, ...lines] of comparison.lines.find(({table}) => table === tableName)?.changes ?? [])
        subjects.set(keyOf(location, type), {location, type, detail: lines.join(", ")});
    return row => {
        const location = nameOfKey(row.location), type = comparison.by_location ? 0 : row.type, key = keyOf(location, type);
        if (!subjects.has(key))
            subjects.set(key, {location, type, detail: ""});
        Object.assign(row, subjects.get(key), {process: 0, removed: false});
    };
}

/**
 * @param {Table} table The new one, which is changed.
 * @param {Table} old
 * @param {Comparison} comparison
 */
function joinTables(table, old, comparison) {
    /** @type {(side: Table, measure: Measure) => Measure | undefined} */
    const sameIn = (side, {name, unit, kind}) => side.measures.find(each => each.name === name && each.unit === unit && each.kind === kind);
    const shared = table.measures.filter(measure => sameIn(old, measure)), {width} = table;
    const divisors = {now: comparison.new_operations || 1, old: comparison.old_operations || 1};
    const pair = rowPairer(comparison, table.name);
    for (const [side, offset, divisor] of /** @type {const} */ ([[table, 0, divisors.now], [old, width, divisors.old]])) {
        const moves = shared.map(measure => [sameIn(side, measure)?.index ?? 0, measure.index]);
        for (const item of [...side.rows, ...side.paths]) {
            const {figures} = noTotals(table, {});
            for (const [from, to] of moves) {
                figures[offset + to] = item.figures[from];
                figures[2 * width + to] = (item.figures[2 * side.width + from] ?? 0) / divisor ** 2;
            }
            figures[partsVarianceAt(table)] = (item.figures[partsVarianceAt(side)] ?? 0) / divisor ** 2;
            figures[partsTagAt(table)] = item.figures[partsTagAt(side)] ?? 0;
            item.figures = figures;
        }
        side.rows.forEach(pair);
    }
    if (![table, old].every(side => side.rows.some(row => row.thread)))
        [...table.rows, ...old.rows].forEach(row => row.thread = 0);
    for (const measure of shared)
        measure.sampled ||= Boolean(sameIn(old, measure)?.sampled) || comparison.estimated;
    Object.assign(table, {measures: shared, divisors, rows: table.rows.concat(old.rows), paths: table.paths.concat(old.paths),
                          exact_total: false, mixed: table.mixed || old.mixed, divided: table.divided || old.divided});
    table.total = sumOf(table, table.rows);
    return table;
}

/**
 * Only what both profiles measured.
 * @param {Table[]} newTables
 * @param {Comparison} comparison
 */
function compareTables(newTables, comparison) {
    return newTables.flatMap(table => {
        const old = comparison.old_tables.find(({name}) => name === table.name);
        return old ? [joinTables(table, readTable(old), comparison)] : [];
    }).filter(table => table.measures.length);
}

/**
 * One path for each location and type, which is what a diff draws.
 * @param {Table} table
 * @param {Path[]} paths
 * @returns {Path[]}
 */
function comparedPaths(table, paths) {
    const groups = groupPaths(table, paths, ({row}) => [`${row.location} ${row.type}`]);
    return [...groups.values()].map(({row, figures}) => ({row, figures, frames: [row.location]}));
}
