// What the selection holds in a stretch of time. The timeline records only locations and threads.

/** @typedef {{start: number, end: number}} Stretch Nanoseconds into the run. */
/** @typedef {Stretch & {count: number, paused: number, longest: number}} Pause One, or several that were joined. */

/** @type {(a: Stretch, b: Stretch) => number} */
const overlapOf = (a, b) => Math.max(0, Math.min(a.end, b.end) - Math.max(a.start, b.start));

/**
 * The range that the reader typed, or why it is none. It is cut to the run.
 * @param {Stretch} whole
 * @returns {{range?: Stretch, problem?: string}}
 */
function typedRange(whole) {
    if (!view.from && !view.to)
        return {};
    const start = view.from ? Math.round(Number(view.from) * 1e9) : whole.start;
    const end = view.to ? Math.round(Number(view.to) * 1e9) : whole.end;
    if (start >= whole.end || end <= whole.start)
        return {problem: `That range is outside the run, which lasted ${spellDuration(whole.end)}.`};
    if (!(start < end))
        return {problem: "The range must end after it starts."};
    return {range: {start: Math.max(whole.start, start), end: Math.min(whole.end, end)}};
}

/**
 * Only the part of a pause that lies within the range counts. Joined pauses are taken to be spread evenly.
 * @param {Pause[]} pauses
 * @param {Stretch} range
 */
function pausedWithin(pauses, range) {
    const sum = {count: 0, paused: 0, estimated: false};
    for (const pause of pauses) {
        const share = overlapOf(pause, range) / (pause.end - pause.start) || 0;
        sum.count += Math.ceil(pause.count * share);
        sum.paused += pause.paused * share;
        sum.estimated ||= pause.count > 1 && share > 0 && share < 1;
    }
    return sum;
}

/**
 * The points of the selection. Where it takes only a part of a location, such as one of its types, each measure of that
 * location's points is scaled by that part's share of the whole run, and the result is an estimate.
 * @param {Measure} measure
 * @returns {{points: Point[], estimated: boolean, folded: boolean, ofOthersToo?: boolean}} The last says that the points
 *          cannot tell the chosen processes from the others.
 */
function selectedPoints(measure) {
    const {table} = measure, result = {points: /** @type {Point[]} */ ([]), estimated: false, folded: false};
    if (!selection.narrows)
        return {...result, points: table.points};
    if (chosenProcesses() && table.points.some(point => !point.process))
        return {...result, ofOthersToo: true};
    /** @type {(row: Row) => string[]} Rows and points do not always both have a thread or a process. */
    const keysOf = ({location, thread, process}) =>
        [...new Set([`${location} ${thread} ${process}`, `${location} ${thread} 0`, `${location} 0 ${process}`, `${location} 0 0`])];
    const all = groupPaths(table, table.paths, path => keysOf(path.row));
    const selected = groupPaths(table, selection.of(table).paths, path => keysOf(path.row));
    for (const point of table.points) {
        const key = keysOf(point).find(each => all.has(each)) ?? "";
        /** @type {(index: number) => number} */
        const shareOf = index => {
            const whole = all.get(key)?.figures[index];
            return whole ? (selected.get(key)?.figures[index] ?? 0) / whole : Number(selection.holdsWhole(point));
        };
        const share = shareOf(measure.index);
        result.estimated ||= share > 0 && share < 1;
        result.folded ||= !share && placeOfKey(point.location) === OTHER_LOCATIONS;
        if (share > 0)
            result.points.push({...point, figures: point.figures.map((figure, at) => figure * shareOf(at % table.width))});
    }
    return result;
}

/**
 * Readings of a running program are a little off, so the whole run is listed from the rows, as Totals is.
 * @param {Measure} measure
 * @param {{location: number, threads: Map<number, number>}[]} read What the points say of the threads.
 */
function locationsOfRun(measure, read) {
    const threads = new Map(read.map(each => [each.location, each.threads]));
    return rankedLocations(measure).map(({key, figures}) => ({location: key, figures, threads: threads.get(key) ?? new Map([[0, 0]])}));
}

/**
 * The time of the last reading of a level in a range.
 * @param {Table} table
 * @param {Stretch} range
 */
function lastReadingIn(table, range) {
    return table.points.reduce((last, {end}) => end <= range.end && end >= range.start ? Math.max(last, end) : last, -1);
}

/**
 * Totals by location, the largest first, each with its amount by thread. For a level, they are its last reading.
 * @param {Point[]} points
 * @param {Measure} measure
 * @param {Stretch} range
 */
function locationsWithin(points, measure, range) {
    const reading = measure.kind === "gauge" ? lastReadingIn(measure.table, range) : undefined;
    /** @type {Map<number, Totals & {location: number, threads: Map<number, number>}>} */
    const found = new Map();
    for (const point of points) {
        const share = reading === undefined ? overlapOf(point, range) / (point.end - point.start) : Number(point.end === reading);
        if (!(share > 0 && amountOf(point, measure)))
            continue;
        const {location, thread} = point;
        const sum = found.get(location) ?? noTotals(measure.table, {location, threads: new Map()});
        found.set(location, addTotals(sum, point, share));
        sum.threads.set(thread, (sum.threads.get(thread) ?? 0) + amountOf(point, measure) * share);
    }
    return [...found.values()].sort((a, b) => amountOf(b, measure) - amountOf(a, measure));
}
