// The callers and callees of one method, within the selection.

/** The place whose method is inspected: the reader's choice while the selection holds it, or else the largest location. */
function inspectedPlace() {
    const measure = chosenMeasure(), {paths} = selection.of(measure.table), locations = rankedLocations(measure);
    /** @type {PlaceTest} */
    const isSelected = place => pathsThatMeet([anywhereInStack(key => nameOfKey(key) === nameOfKey(place))], paths)
                                    .some(path => amountOf(path, measure));
    const chosen = [view.inspected, view.frame, view.method, view.location, view.site].filter(Boolean).map(keyOfPlace);
    return chosen.find(isSelected) ?? locations[0]?.key ?? -1;
}

class Neighbours {
    constructor() {
        this.callers = new SortableTable(byId("callers-table"), 8, "callersOrder");
        this.callees = new SortableTable(byId("callees-table"), 8, "calleesOrder");
        byId("neighbours").hidden = false;
        onChange([...SELECTION_CHOICES, "inspected"], () => this.draw());
    }

    /**
     * @param {SortableTable} list
     * @param {string} title
     * @param {Map<number, Totals & {key: number}>} groups
     * @param {Totals} total
     */
    list(list, title, groups, total) {
        /** @type {(item: {key: number}) => string} */
        const value = ({key}) => placeOfKey(key);
        /** @type {(item: {key: number}) => Node} */
        const cell = item => element("td", {className: "name"}, element(
            "div", {}, framesButton({[lineOfKey(item.key) ? "frame" : "method"]: value(item)}),
            nameLink(value(item), "Show its callers and callees", () => change({inspected: value(item)}))));
        const measure = chosenMeasure();
        const totalColumn = measureColumn(measure, (/** @type {Totals} */ item) => item, "Total");
        list.show([{title, value, cell, named: true}, totalColumn, shareColumn(total)],
                  [...groups.values()].filter(group => amountOf(group, measure)), totalColumn.value);
    }

    draw() {
        const measure = chosenMeasure(), {table} = measure, method = nameOfKey(inspectedPlace());
        /** @type {PlaceTest} */
        const isMethod = key => nameOfKey(key) === method;
        const {ofRow} = anywhereInStack(isMethod);
        const paths = pathsThatMeet([anywhereInStack(isMethod)], selection.of(table).paths);
        const total = sumOf(table, paths), self = sumOf(table, paths.filter(path => ofRow(path.row)));
        /** @type {(step: number) => (path: Path) => number[]} A recursive path still counts once for each. */
        const next = step => ({frames}) => frames.filter((_, at) => isMethod(frames[at - step]));
        this.list(this.callers, "Called from", groupPaths(table, paths, path => new Set(next(-1)(path))), total);
        this.list(this.callees, "Calls", groupPaths(table, paths, path => new Set(next(1)(path).map(nameOfKey))), total);

        byId("inspected").textContent = names[method] ?? "";
        byId("neighbours-note").textContent =
            `Self ${spellEstimate(self, measure)}; total with what it calls ${spellEstimate(total, measure)}. ` +
            (table.divided || measure.sampled ? "Callers and callees are estimated from sampled stacks."
                                              : "With no stacks recorded, only calls into library code are known.");
    }
}
