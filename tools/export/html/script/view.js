// What the reader has chosen to see. All of it stands in the address, so reloading, Back and a link all show the same.

const VIEW_DEFAULTS = {
    measure: /** @type {string} */ (data.measure),
    per: /** @type {string} */ (spellName(data.per?.name ?? "")), // an operation, whose calls divide the figures
    search: "",

    // The filters. Each is the exact name to select.
    type: "",
    location: "",
    site: "",
    via: "",
    thread: "",
    process: "",
    frame: "",  // a method and line anywhere in the stack
    method: "", // the same with any line

    from: "", // the timeline's range, in seconds as typed
    to: "",
    shown: "", // the stretch of time that the timeline is zoomed to, in nanoseconds: START~END

    lines: true,
    folded: true, // the library frames above the program's own
    jvmWork: false,
    matchesOnly: false,
    changesOnly: false,
    bottomUp: false,
    zoom: "", // the steps from the root of the flame graph

    inspected: "", // the method, or method and line, whose callers, callees and source are shown
    grouping: data.diff ? "Detail" : "Locations", // changes at one location can cancel out
    changes: "all",

    // Each table's order: a column's title, after `+` for ascending or `-`.
    totalsOrder: "",
    rangeOrder: "",
    callersOrder: "",
    calleesOrder: "",
    operationsOrder: "",
    timesOrder: "",

    theme: "", // light or dark; empty follows the system
};

/** @typedef {typeof VIEW_DEFAULTS} View */
/** @typedef {keyof View} Choice */

const CHOICES = /** @type {Choice[]} */ (Object.keys(VIEW_DEFAULTS));

/** @returns {View} */
function viewInAddress() {
    const given = new URLSearchParams(location.hash.slice(1));
    const read = CHOICES.map(choice => {
        const usual = VIEW_DEFAULTS[choice], text = given.get(choice);
        return [choice, text === null ? usual : typeof usual === "boolean" ? text === "true" : text];
    });
    return Object.fromEntries(read);
}

const view = viewInAddress();

function addressOfView() {
    const chosen = CHOICES.filter(choice => view[choice] !== VIEW_DEFAULTS[choice]);
    return `#${new URLSearchParams(chosen.map(choice => [choice, String(view[choice])]))}`;
}

/** A link from another page may name a measure that this one lacks. */
function chosenMeasure() {
    return measures.find(measure => measure.name === view.measure) ?? measures[0];
}

function isDark() {
    return view.theme ? view.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

/** @type {{choices: Choice[], listener: () => void}[]} */
const viewListeners = [];

/**
 * @param {Choice[]} choices
 * @param {() => void} listener
 */
function onChange(choices, listener) {
    viewListeners.push({choices, listener});
}

/** @param {Choice[]} changed */
function announce(changed) {
    keepingFocus(() => {
        for (const {choices, listener} of viewListeners)
            if (choices.some(choice => changed.includes(choice)))
                listener();
    });
}

/** @param {Partial<View>} choices */
function applyChoices(choices) {
    const changed = CHOICES.filter(choice => choice in choices && choices[choice] !== view[choice]);
    Object.assign(view, choices);
    announce(changed);
    return changed;
}

/** @type {Choice[]} */
const NARROWING_CHOICES = ["search", "type", "location", "site", "via", "thread", "process", "frame", "method"];

/**
 * What was inspected belongs to the selection in which it was chosen, and a block of narrow frames to their widths then.
 * @param {Partial<View>} choices
 * @param {boolean} [amends] Whether it replaces the last entry of the history, as the next letter of a search does.
 */
function change(choices, amends = false) {
    /** @type {(choice: Choice) => boolean} */
    const changes = choice => choice in choices && choices[choice] !== view[choice];
    const reselects = NARROWING_CHOICES.some(changes), resizes = reselects || changes("measure") || changes("matchesOnly");
    const lapsed = {...(reselects && {inspected: ""}), ...(resizes && {zoom: view.zoom.replace(/\.?_.*/, "")})};
    if (applyChoices({...lapsed, ...choices}).length)
        history[amends ? "replaceState" : "pushState"](null, "", addressOfView());
}

addEventListener("hashchange", () => applyChoices(viewInAddress()));
