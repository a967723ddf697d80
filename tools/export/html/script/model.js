// The data that report.c or diff.c wrote, and what the reader has chosen to see of it.

const data = JSON.parse(document.getElementById("data").textContent);
const names = data.names.map(spellName); // by number; name 0 is empty and stands for none

const rows = data.rows.map(([type, site, siteLine, via, caller, callerLine, thread, process, library, removed, objects,
                             bytes, oldObjects = 0, oldBytes = 0]) => ({
    type, site, siteLine, via, caller, callerLine, thread, process, library, removed, objects, bytes, oldObjects, oldBytes,
    location: caller || site,
    locationLine: caller ? callerLine : siteLine,
}));

// A path is a share of one row, with the frames that lead to its type: pairs of name and line, the root first.
const paths = data.paths.map(([row, objects, bytes, ...frames]) =>
    ({row: rows[row], objects, bytes, oldObjects: 0, oldBytes: 0, frames}));
const dividedRows = new Set(paths.map(path => path.row));
for (const row of rows) {
    if (dividedRows.has(row))
        continue;
    const frames = row.caller ? [row.caller, row.callerLine] : [];
    if (row.via && row.via !== row.site)
        frames.push(row.via, 0);
    frames.push(row.site, row.siteLine);
    paths.push({row, objects: row.objects, bytes: row.bytes, oldObjects: row.oldObjects, oldBytes: row.oldBytes, frames});
}

const OLD = {bytes: "oldBytes", objects: "oldObjects"};

function addTotals(sum, more, share = 1) {
    sum.objects += more.objects * share;
    sum.bytes += more.bytes * share;
    sum.oldObjects += more.oldObjects ?? 0;
    sum.oldBytes += more.oldBytes ?? 0;
    return sum;
}

function noTotals(fields) {
    return Object.assign({objects: 0, bytes: 0, oldObjects: 0, oldBytes: 0}, fields);
}

const grandTotals = rows.reduce((sum, row) => addTotals(sum, row), noTotals());

const view = {
    measure: data.measure,
    search: null, // a test of one name, or null when the box is empty
    listeners: [],
};

function onChange(listener) {
    view.listeners.push(listener);
}

function change(choices) {
    Object.assign(view, choices);
    view.listeners.forEach(listener => listener(choices));
}

// Text matches anywhere, in any letter case. Throws for a /regex/ that is not valid.
function compileSearch(text) {
    if (!text)
        return null;
    if (/^\/.+\/$/.test(text)) {
        const pattern = new RegExp(text.slice(1, -1));
        return name => pattern.test(name);
    }
    const lowered = text.toLowerCase();
    // `Main.run:1` is one line, and not also lines 10 to 19.
    return /:\d+$/.test(text) ? name => name.toLowerCase().endsWith(lowered)
                              : name => name.toLowerCase().includes(lowered);
}

// A name and a line as one number, which makes a quick key.
function placeKey(name, line) {
    return line * names.length + name;
}

function placeOfKey(key) {
    return spellPlace(names[key % names.length], Math.floor(key / names.length));
}

let searched = {search: null, results: new Map()};

function placeMatches(key) {
    if (searched.search !== view.search)
        searched = {search: view.search, results: new Map()};
    let matches = searched.results.get(key);
    if (matches === undefined) {
        matches = key !== 0 && (view.search(placeOfKey(key)) || view.search(names[key % names.length]));
        searched.results.set(key, matches);
    }
    return matches;
}

function rowMatches(row) {
    return placeMatches(row.type) || placeMatches(placeKey(row.site, row.siteLine)) || placeMatches(row.via) ||
           placeMatches(placeKey(row.caller, row.callerLine)) || placeMatches(row.thread) || placeMatches(row.process);
}
