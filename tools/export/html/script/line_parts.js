// Under count=lines, a line's bytes are exact, and only their division among types, sites and stacks is an estimate.
//
// So the error of a sum depends on whether it holds whole lines. To tell that of any sum, each part of a line has a
// random tag, and a line's tags add up to zero. Tags and the parts' variance are two further figures, summed as the others are.

/** @type {(table: Table) => number} */
const partsVarianceAt = table => 3 * table.width;

/** @type {(table: Table) => number} */
const partsTagAt = table => 3 * table.width + 1;

/**
 * @param {Table} table
 * @param {Row[]} parts
 */
function tagLineParts(table, parts) {
    if (!parts.length)
        return;
    const variance = 2 * table.width + table.measures[0].index, isPart = new Set(parts);
    const paths = table.paths.filter(({row}) => isPart.has(row));
    for (const item of [...parts, ...paths]) {
        item.figures = addTotals(noTotals(table, {}), item).figures;
        [item.figures[partsVarianceAt(table)], item.figures[variance]] = [item.figures[variance], 0];
    }
    /** @type {(path: Path, tag: number) => void} */
    const addTag = (path, tag) => [path, path.row].forEach(item => item.figures[partsTagAt(table)] += tag);
    const firstOfLine = new Map();
    for (const path of paths) {
        const {location, thread, process} = path.row, line = `${location} ${thread} ${process}`;
        const tag = 1 + Math.floor(Math.random() * 2 ** 30);
        firstOfLine.set(line, firstOfLine.get(line) ?? path);
        addTag(path, tag);
        addTag(firstOfLine.get(line), -tag);
    }
}

/** @type {(totals: Totals, measure: Measure) => number} What the parts add to the variance, unless they make whole lines. */
const varianceOfParts = ({figures}, measure) =>
    measure === measure.table.measures[0] && figures[partsTagAt(measure.table)] ? figures[partsVarianceAt(measure.table)] : 0;

/** @type {(totals: Totals, table: Table) => boolean} */
const holdsLineParts = ({figures}, table) => figures[partsVarianceAt(table)] > 0;
