// The tables that page_tables.c wrote: their measures, rows, call paths and points in time.

/**
 * @typedef {object} Measure
 * @property {string} name What `--by` takes.
 * @property {string} title
 * @property {"count" | "bytes" | "nanoseconds"} unit
 * @property {"counter" | "gauge" | "setting"} kind
 * @property {boolean} sampled
 * @property {number} index Its place among the figures of its table.
 * @property {Table} table
 *
 * @typedef {{figures: number[]}} Totals A value for each measure, then the old values of a diff, then the variances, and
 * then the two of line_parts.js.
 *
 * @typedef {"type" | "location" | "site" | "via" | "thread" | "process"} RowField
 * @typedef {Totals & Record<RowField, number> & {charged: number, removed: boolean, detail?: string}} Row
 * Each field is a place's key. `charged` is the location, which keeps its line even in a diff.
 * @typedef {Totals & {row: Row, frames: number[]}} Path A share of a row, with the frames that lead to it, root first.
 * @typedef {Row & {start: number, end: number}} Point Its times are nanoseconds into the run.
 *
 * @typedef {object} Table
 * @property {string} name
 * @property {number} width How many measures its figures have room for.
 * @property {Measure[]} measures The first is the one that stands for the table.
 * @property {Row[]} rows
 * @property {Path[]} paths
 * @property {Point[]} points
 * @property {number} paired Whether its two measures are shown side by side.
 * @property {boolean} [mixed] Whether some of its rows are estimates, though its measures are exact. Only those have a margin.
 * @property {boolean} [exact_total] Of a mixed table: whether its first measure still adds up exactly.
 * @property {boolean} [minor] Whether it only explains another table.
 * @property {string} [type_title] What its rows have in place of a type.
 * @property {boolean} divided Whether sampled stacks divide its rows, so that a part of a row is an estimate.
 * @property {Totals} total
 * @property {{now: number, old: number}} [divisors] Of a diff. Only sums are divided, so that equal costs stay equal.
 */

const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {string[]} By number. Name 0 is empty, and stands for none. */
const names = data.names.map(spellName);

/**
 * A name and a line as one number, which makes a quick key. A name's number is its key with no line.
 * @param {number} name
 * @param {number} line
 */
function placeKey(name, line) {
    return line * names.length + name;
}

/** @param {number} key */
function nameOfKey(key) {
    return key % names.length;
}

/** @param {number} key */
function lineOfKey(key) {
    return Math.floor(key / names.length);
}

/**
 * @param {number} key
 * @returns {string}
 */
function placeOfKey(key) {
    return spellPlace(names[nameOfKey(key)], lineOfKey(key));
}

/** @type {Map<string, number> | undefined} */
let numbersOfNames;

/**
 * The opposite of placeOfKey. It gives -1, which is no place's key, for a name that this page does not hold.
 * @param {string} text
 */
function keyOfPlace(text) {
    numbersOfNames ??= new Map(names.map((name, number) => [name, number]));
    const [, method, line] = /^(.*):(\d+)$/s.exec(text) ?? [];
    const name = numbersOfNames.get(method);
    return numbersOfNames.get(text) ?? (name === undefined ? -1 : placeKey(name, Number(line)));
}

/**
 * @template {object} Fields
 * @param {Table} table
 * @param {Fields} fields
 * @returns {Totals & Fields}
 */
function noTotals(table, fields) {
    return Object.assign(fields, {figures: new Array(3 * table.width + 2).fill(0)});
}

/**
 * @template {Totals} Sum
 * @param {Sum} sum
 * @param {Totals} more
 */
function addTotals(sum, more, share = 1) {
    for (let i = 0; i < more.figures.length; i++)
        sum.figures[i] += more.figures[i] * share;
    return sum;
}

/**
 * @param {Table} table
 * @param {Totals[]} items
 * @returns {Totals}
 */
function sumOf(table, items) {
    return items.reduce((sum, item) => addTotals(sum, item), noTotals(table, {}));
}

/** @type {(totals: Totals, measure: Measure) => number} */
const amountOf = (totals, measure) => totals.figures[measure.index] / (measure.table.divisors?.now ?? 1);

/** @type {(totals: Totals, measure: Measure) => number} */
const oldAmountOf = (totals, measure) =>
    (totals.figures[measure.table.width + measure.index] ?? 0) / (measure.table.divisors?.old ?? 1);

/** @type {(totals: Totals, measure: Measure) => number} */
const changeOf = (totals, measure) => amountOf(totals, measure) - oldAmountOf(totals, measure);

/**
 * The true value is within this of an estimate 19 times out of 20.
 * @type {(totals: Totals, measure: Measure) => number}
 */
const marginOf = (totals, measure) =>
    1.96 * Math.sqrt((totals.figures[2 * measure.table.width + measure.index] ?? 0) + varianceOfParts(totals, measure));

/** @type {(totals: Totals, measure: Measure) => boolean} A row may have estimated bytes, and no objects to go with them. */
const holdsEstimates = (totals, measure) =>
    Boolean(measure.table.mixed) && [measure, measure.table.measures[0]].some(each => marginOf(totals, each) > 0);

/** @type {Set<number>} The methods that are known to be library code. */
const libraryNames = new Set(data.library);

/**
 * @param {any[]} written
 * @returns {Row}
 */
function readRow([type, siteName, siteLine, via, caller, callerLine, thread, process, removed, figures]) {
    const site = placeKey(siteName, siteLine), location = caller ? placeKey(caller, callerLine) : site;
    return {type, site, via, location, charged: location, thread, process, removed, figures};
}

/**
 * Stacks are written as one tree, in which each node is its parent's number, a name and a line. Node 0 is the root.
 * @param {[number, number, number][]} nodes
 * @returns {(leaf: number) => number[]} Paths that end in one node share its frames.
 */
function stackReader(nodes) {
    const known = new Map();
    return leaf => {
        if (!known.has(leaf)) {
            const frames = [];
            for (let node = leaf; node; node = nodes[node - 1][0])
                frames.push(placeKey(nodes[node - 1][1], nodes[node - 1][2]));
            known.set(leaf, frames.reverse());
        }
        return known.get(leaf);
    };
}

/**
 * With no stack, a row is drawn as its caller, the library method that it called, and its site.
 * @param {Row} row
 * @returns {Path}
 */
function pathOfRow(row) {
    const frames = row.location === row.site ? [] : [row.location];
    if (row.via && row.via !== nameOfKey(row.site))
        frames.push(row.via);
    frames.push(row.site);
    return {row, figures: row.figures, frames};
}

/**
 * @param {any} written
 * @returns {Table}
 */
function readTable(written) {
    /** @type {Row[]} */
    const rows = written.rows.map(readRow), framesOfNode = stackReader(written.nodes);
    /** @type {Path[]} */
    const paths = (written.paths ?? []).map((/** @type {[number, number, number[]]} */ [row, node, figures]) =>
        ({row: rows[row], frames: framesOfNode(node), figures}));
    const points = (written.points ?? []).map((/** @type {[number, number, any[]]} */ [start, end, row]) =>
        Object.assign(readRow(row), {start, end}));
    const table = {...written, rows, paths: paths.length ? paths : rows.map(pathOfRow), points, divided: paths.length > 0};
    for (const measure of table.measures)
        measure.table = table;
    const parts = rows.filter((_, at) => written.rows[at].at(-1) === true);
    tagLineParts(table, parts);
    if (table.mixed && !parts.length && rows.every(row => holdsEstimates(row, table.measures[0]))) {
        for (const measure of table.measures)
            measure.sampled = true;
    }
    table.total = sumOf(table, rows);
    return table;
}

/** @type {Table[]} */
const tables = data.diff ? compareTables(data.tables.map(readTable), data.diff) : data.tables.map(readTable);
const measures = tables.flatMap(table => table.measures);
