// The part of the profile that the filters and the search select. Every part of the page shows this same selection.

/** @type {RowField[]} */
const ROW_FIELDS = ["type", "location", "site", "via", "thread", "process"];

const FILTER_TITLES = {
    type: "Type",
    location: "Location",
    site: "Site",
    via: "Library method",
    thread: "Thread",
    process: "Process",
    frame: "In the stack",
    method: "Method",
};

/** @typedef {keyof typeof FILTER_TITLES} Filter */

const FILTERS = /** @type {Filter[]} */ (Object.keys(FILTER_TITLES));
const NO_FILTERS = Object.fromEntries(FILTERS.map(filter => [filter, ""]));

/** @type {Choice[]} What a part must watch to follow the selection. */
const SELECTION_CHOICES = [...FILTERS, "search", "measure"];

/**
 * Text matches anywhere, in any letter case. Throws for a /regex/ that is not valid.
 * @param {string} text
 * @returns {(name: string) => boolean}
 */
function compileSearch(text) {
    if (/^\/.+\/$/.test(text)) {
        const pattern = new RegExp(text.slice(1, -1));
        return name => pattern.test(name);
    }
    const lowered = text.toLowerCase();
    // `Main.run:1` is one line, and not also lines 10 to 19.
    return /:\d+$/.test(text) ? name => name.toLowerCase().endsWith(lowered)
                              : name => name.toLowerCase().includes(lowered);
}

/** @typedef {(key: number) => boolean} PlaceTest */

/**
 * The search as a test of a place's key, or why it is no search.
 * @param {string} text
 * @returns {{test?: PlaceTest, matches?: (name: string) => boolean, problem?: string}}
 */
function prepareSearch(text) {
    if (!text)
        return {};
    try {
        const matches = compileSearch(text), known = new Map([[0, false]]);
        return {
            matches,
            test(key) {
                if (!known.has(key))
                    known.set(key, matches(placeOfKey(key)) || matches(names[nameOfKey(key)]));
                return Boolean(known.get(key));
            },
        };
    } catch (error) {
        return {problem: `The search is ignored. ${error instanceof Error ? error.message : ""}`};
    }
}

/**
 * A condition holds for a path if it holds for the row itself, or for a frame of the stack above the row.
 * @typedef {{ofRow: (row: Row) => boolean, ofFrame?: PlaceTest}} Condition
 */

/** @type {(test: PlaceTest) => Condition} */
const anywhereInStack = test => ({ofRow: row => test(row.location) || test(row.charged) || test(row.site), ofFrame: test});

const OTHER_LOCATIONS = "<other locations>";

/**
 * The timeline gives one name to the locations that were small at a moment. They are those that it does not name in full.
 * @returns {Set<Row>}
 */
function rowsOfOtherLocations() {
    return new Set(tables.filter(({points}) => points.some(({location}) => names[location] === OTHER_LOCATIONS)).flatMap(table => {
        const [measure] = table.measures, whole = groupPaths(table, table.paths, ({row}) => [row.location]), named = new Map();
        for (const point of table.points)
            named.set(point.location, (named.get(point.location) ?? 0) + amountOf(point, measure));
        return table.rows.filter(row => (named.get(row.location) ?? 0) < 0.9 * amountOf(whole.get(row.location) ?? row, measure));
    }));
}

/** @returns {Condition[]} */
function filterConditions() {
    return FILTERS.filter(filter => view[filter]).map(filter => {
        const wanted = keyOfPlace(view[filter]);
        if (filter === "frame")
            return anywhereInStack(key => key === wanted);
        if (filter === "method")
            return anywhereInStack(key => nameOfKey(key) === wanted);
        const others = filter === "location" && view.location === OTHER_LOCATIONS ? rowsOfOtherLocations() : undefined;
        return {ofRow: row => row[filter] === wanted || Boolean(others?.has(row))};
    });
}

/** @type {(conditions: Condition[], paths: Path[]) => Path[]} */
const pathsThatMeet = (conditions, paths) => conditions.reduce(
    (left, {ofRow, ofFrame}) => left.filter(path => ofRow(path.row) || (ofFrame && path.frames.some(ofFrame))), paths);

/**
 * @typedef {object} Selected
 * @property {Path[]} filtered What the filters leave, whatever the search.
 * @property {Path[]} paths What the search leaves of that.
 * @property {Totals} total
 * @property {Totals} self The part that is charged to the selected names themselves, and not to what they call.
 */

class ProfileSelection {
    constructor() {
        this.search = prepareSearch(view.search);
        this.filters = filterConditions();
        const {test} = this.search;
        /** @type {Condition[]} */
        this.searches = test ? [{ofRow: row => test(row.charged) || ROW_FIELDS.some(field => test(row[field])), ofFrame: test}] : [];
        this.narrows = this.filters.length + this.searches.length > 0;
        /** @type {Map<Table, Selected>} */
        this.known = new Map();
    }

    /** @param {Row} row */
    holdsWhole(row) {
        return this.filters.every(({ofRow}) => ofRow(row)) && this.searches.every(({ofRow}) => ofRow(row));
    }

    /** @param {Table} table */
    of(table) {
        let selected = this.known.get(table);
        if (!selected) {
            const filtered = pathsThatMeet(this.filters, table.paths), paths = pathsThatMeet(this.searches, filtered);
            const self = sumOf(table, paths.filter(path => this.holdsWhole(path.row)));
            selected = {filtered, paths, total: sumOf(table, paths), self};
            this.known.set(table, selected);
        }
        return selected;
    }

    /**
     * Whether the selection holds estimates, or takes only a part of some row, which sampled stacks have to estimate.
     * @param {Measure} measure
     */
    isEstimate(measure) {
        const {total, self} = this.of(measure.table);
        const dividesLines = Boolean(view.type || view.site || view.search) && holdsLineParts(total, measure.table);
        return measure.sampled || dividesLines || holdsEstimates(total, measure) ||
               (measure.table.divided && (amountOf(total, measure) !== amountOf(self, measure) ||
                                          oldAmountOf(total, measure) !== oldAmountOf(self, measure)));
    }
}

let selection = new ProfileSelection();
onChange([...FILTERS, "search"], () => {
    selection = new ProfileSelection();
});

/**
 * Adds up paths by key. A path counts once for each different key that `keysOf` gives it.
 * @template Key
 * @param {Table} table
 * @param {Path[]} paths
 * @param {(path: Path) => Iterable<Key>} keysOf
 * @returns {Map<Key, Totals & {key: Key, row: Row}>} `row` is the first that had the key.
 */
function groupPaths(table, paths, keysOf) {
    const groups = new Map();
    for (const path of paths) {
        for (const key of keysOf(path)) {
            if (!groups.has(key))
                groups.set(key, noTotals(table, {key, row: path.row}));
            addTotals(groups.get(key), path);
        }
    }
    return groups;
}

/** @type {(path: Path) => Set<number>} Where a path counts as self: its charged location, and its site in a library. */
const ownPlacesOf = path => new Set([path.row.location, path.row.site]);

/** @type {(path: Path) => Set<number>} Where it counts in the total. */
const allPlacesOf = path => new Set([...ownPlacesOf(path), ...path.frames]);

/** @type {(places: Set<number>) => Set<number>} */
const methodsOf = places => new Set([...places].map(nameOfKey));
