// The columns that the page's tables share, and the links in them.

/**
 * @template Item
 * @typedef {{title: string, value: (item: Item) => number | string, cell: (item: Item) => Node, numeric?: boolean, named?: boolean}} Column
 */

/**
 * @param {string} name
 * @param {string} title
 * @param {() => void} onclick
 * @returns {Node}
 */
function nameLink(name, title, onclick) {
    const parts = name.split(/(?<=\.)/).flatMap(part => [part, element("wbr", {})]); // where a long name may wrap
    return element("button", {className: "link", title, onclick}, element("code", {}, ...parts));
}

/**
 * Selecting a line or a method also shows its callers, callees and source.
 * @param {Partial<Record<Filter, string>>} filters
 */
function choicesToSelect(filters) {
    return {...filters, inspected: filters.location ?? filters.frame ?? filters.method ?? filters.site ?? ""};
}

/** @type {(filter: Filter, name: string) => Node} */
const filterLink = (filter, name) =>
    nameLink(name, "Select exactly this", () => change(choicesToSelect({[filter]: name})));

/**
 * Selects something, and goes to the flame graph, which it then fills however small it is.
 * @param {Partial<Record<Filter, string>>} filters
 * @param {Partial<View>} [besides]
 */
function framesButton(filters, besides = {}) {
    const onclick = () => {
        change({...besides, ...choicesToSelect(filters), zoom: "", matchesOnly: Boolean(besides.search ?? view.search)});
        goToPart(byId("flame"));
        flame?.goToMark();
    };
    const label = `Show the frames of ${Object.values(filters).join(", ")}`;
    return element("button", {className: "frames", ariaLabel: label, title: "Show its frames", onclick});
}

/**
 * A column for each filter. The first also leads to the frames of the whole row.
 * @template Item
 * @param {[title: string, filter: Filter, nameOf: (item: Item) => string][]} fields
 * @returns {Column<Item>[]}
 */
function nameColumns(fields) {
    /** @type {(item: Item) => Node} */
    const framesOf = item => framesButton(
        Object.fromEntries(fields.map(([, filter, nameOf]) => [filter, nameOf(item)]).filter(([, name]) => name)));
    return fields.map(([title, filter, nameOf], index) => ({
        title,
        value: nameOf,
        named: true,
        cell: item => element("td", {className: "name"}, element("div", {}, index ? "" : framesOf(item),
                                                                 nameOf(item) && filterLink(filter, nameOf(item)))),
    }));
}

/**
 * @template Item
 * @param {string} title
 * @param {(item: Item) => string} value
 * @returns {Column<Item>}
 */
function textColumn(title, value) {
    return {title, value, cell: item => element("td", {}, value(item))};
}

/**
 * @template Item
 * @param {string} title
 * @param {(item: Item) => number} value
 * @param {(value: number, item: Item) => string} spell
 * @returns {Column<Item>}
 */
function numberColumn(title, value, spell = spellCount) {
    return {title, value, numeric: true, cell: item => element("td", {className: "number"}, spell(value(item), item))};
}

/**
 * An exact figure is spelt in full. An estimate is rounded, and has its margin of error where that is known.
 * @template Item
 * @param {Measure} measure
 * @param {(item: Item) => Totals | undefined} totalsOf
 * @returns {Column<Item>}
 */
function measureColumn(measure, totalsOf, title = titleOf(measure)) {
    const none = noTotals(measure.table, {});
    return numberColumn(title, item => amountOf(totalsOf(item) ?? none, measure), (value, item) => {
        const margin = marginOf(totalsOf(item) ?? none, measure);
        if (!measure.sampled && !margin && measure.unit !== "nanoseconds")
            return spellCount(value);
        return value ? spellQuantity(measure, value) + (margin ? ` ± ${spellQuantity(measure, margin)}` : "") : "";
    });
}

/**
 * @param {Totals} total
 * @returns {Column<Totals>}
 */
function shareColumn(total) {
    const measure = chosenMeasure();
    /** @type {(item: Totals) => number} */
    const value = item => amountOf(item, measure) / amountOf(total, measure) || 0;
    /** @type {(item: Totals) => Node} */
    const cell = item =>
        element("td", {className: "number share", style: `--share: ${value(item) * 100}%`}, spellShare(value(item)));
    return {title: "Share", value, numeric: true, cell};
}

/**
 * The chosen measure, with its share of `total`. Allocation always shows both bytes and objects.
 * @param {Totals} total
 * @returns {Column<Totals>[]}
 */
function totalsColumns(total) {
    const chosen = chosenMeasure();
    const shown = chosen.table.paired ? chosen.table.measures : [chosen];
    return [...shown.map(measure => measureColumn(measure, (/** @type {Totals} */ item) => item)), shareColumn(total)];
}

/**
 * @param {Measure} measure
 * @returns {Column<Totals>}
 */
function changeColumn(measure) {
    /** @type {(item: Totals) => number} */
    const value = item => changeOf(item, measure);
    /** @type {(size: number) => string} */
    const spell = size => spellInFull(measure, size);
    /** @type {(item: Totals) => Node} */
    const cell = item => element("td", {className: `number ${directionOf(value(item))}`},
                                 spellChange(value(item), spell) + (marginOf(item, measure) ? ` ± ${spell(marginOf(item, measure))}` : ""));
    return {title: `Change in ${inSentence(measure.title)}`, value, numeric: true, cell};
}
