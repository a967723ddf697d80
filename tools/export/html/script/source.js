// The source of the inspected method's file, with each line's figures in the margin. Source is only ever text.

/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {number[]} methods The names of its methods that the profile holds.
 * @property {[number, string][]} lines The number and text of each line that was embedded.
 */

/** @type {SourceFile[]} */
const sourceFiles = data.sources ?? [];

/**
 * What each line of a file has of a measure, within the selection.
 * @param {SourceFile} file
 * @param {Measure} measure
 * @param {(path: Path) => Set<number>} placesOf
 */
function figuresByLine(file, measure, placesOf) {
    const methods = new Set(file.methods);
    return groupPaths(measure.table, selection.of(measure.table).paths,
                      path => new Set([...placesOf(path)].filter(key => methods.has(nameOfKey(key))).map(lineOfKey)));
}

/**
 * @param {SourceFile} file
 * @returns {Column<number>[]} Its items are line numbers.
 */
function marginColumns(file) {
    const chosen = chosenMeasure();
    const shown = [chosen, ...measuresBeside(chosen)];
    /** @type {(measure: Measure, placesOf: (path: Path) => Set<number>, part: string) => Column<number>} */
    const column = (measure, placesOf, part) => {
        const lines = figuresByLine(file, measure, placesOf);
        return numberColumn(`${measure.title}, ${part}`, line => lines.get(line)?.figures[measure.index] ?? 0,
                            value => value ? spellQuantity(measure, value) : "");
    };
    const totals = chosen.table.divided ? [column(chosen, allPlacesOf, "total (estimated)")] : [];
    return [...totals, ...shown.map(measure => column(measure, ownPlacesOf, measure.sampled ? "self (estimated)" : "self"))];
}

function showSource() {
    const place = inspectedPlace(), file = sourceFiles.find(({methods}) => methods.includes(nameOfKey(place)));
    byId("source-note").textContent =
        file ? spellName(file.path) : `No source is embedded for ${names[nameOfKey(place)] ?? "this selection"}.`;
    byId("source-lines").replaceChildren();
    if (!file)
        return;
    const columns = marginColumns(file);
    const rows = file.lines.map(([line, text], index) => {
        const afterGap = index > 0 && file.lines[index - 1][0] !== line - 1;
        return element("tr", {className: `${line === lineOfKey(place) ? "chosen" : ""} ${afterGap ? "after-gap" : ""}`},
                       ...columns.map(column => column.cell(line)), element("td", {className: "line"}, String(line)),
                       element("td", {className: "text"}, element("code", {}, spellName(text.replaceAll("\t", "    ")))));
    });
    const headings = [...columns.map(({title}) => element("th", {className: "number"}, title)),
                      element("th", {className: "line"}, "Line"), element("th", {})];
    const box = byId("source-lines");
    box.append(element("table", {}, element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows)));
    const chosen = /** @type {HTMLElement | null} */ (box.querySelector(".chosen"));
    box.scrollTop = (chosen?.offsetTop ?? 0) - box.clientHeight / 2;
}

if (sourceFiles.length) {
    byId("source").hidden = false;
    onChange([...SELECTION_CHOICES, "inspected"], showSource);
}
