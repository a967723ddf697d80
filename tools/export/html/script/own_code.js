// Tells the program's own code from library code and from the JVM's own work.

/** @type {(key: number) => boolean} Such as `<library org.h2>`, which is no method. */
const isLabel = key => /^<.*>$/.test(names[nameOfKey(key)]);

/** @type {(key: number) => boolean} */
const isOwnCode = key => !libraryNames.has(nameOfKey(key)) && !isLabel(key);

/**
 * Time that no line of Java used, such as the JIT compiler's. In a short run it is most of the time, so it comes last.
 * @param {number} location
 * @param {Measure} measure
 */
function isJvmWork(location, measure) {
    return measure.unit === "nanoseconds" && isLabel(location) && !/^<(library|unknown|other) /.test(names[nameOfKey(location)]);
}

/**
 * The selection's locations: the program's own lines, then libraries, then the JVM, and within each the largest first.
 * @param {Measure} measure
 */
function rankedLocations(measure) {
    const groups = groupPaths(measure.table, selection.of(measure.table).paths, path => [path.row.location]);
    return [...groups.values()].filter(group => amountOf(group, measure) > 0)
        .map(group => Object.assign(group, {distance: Number(isLabel(group.key)) + Number(isJvmWork(group.key, measure))}))
        .sort((a, b) => a.distance - b.distance || amountOf(b, measure) - amountOf(a, measure));
}

/**
 * Each run of library frames above the innermost frame to keep becomes one step, which is the list of them.
 * @param {number[]} frames Root first.
 * @param {PlaceTest} keeps
 * @returns {(number | number[])[]}
 */
function foldFrames(frames, keeps) {
    /** @type {(number | number[])[]} */
    const steps = [];
    let run = [];
    for (const key of frames) {
        if (!keeps(key)) {
            run.push(key);
            continue;
        }
        steps.push(...(run.length > 1 ? [run] : run), key);
        run = [];
    }
    return steps.concat(run);
}
