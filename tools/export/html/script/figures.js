// The figures at the top of the page, and the bar that says what is selected.

/** @type {(value: number) => string} The class that colours a change. */
const directionOf = value => ["shrank", "", "grew"][Math.sign(value) + 1];

/** @returns {Measure[]} Both measures of a paired table, and the first of every other table. */
function mainMeasures() {
    const first = tables.filter((table, at) => table.name !== tables[at - 1]?.name); // a diff has one for each measure
    return first.flatMap(table => table.paired ? table.measures : table.measures.slice(0, 1));
}

/** @type {(measure: Measure) => string} */
const titleOf = measure => measure.title + (measure.sampled ? " (estimated)" : measure.table.mixed ? " (partly estimated)" : "");

/** @type {Map<string, number>} The calls of each operation, and the number or name that `--per` gave. */
const divisors = new Map();
for (const {name, calls} of data.operations ?? [])
    divisors.set(spellName(name), (divisors.get(spellName(name)) ?? 0) + calls);
if (data.per)
    divisors.set(spellName(data.per.name), data.per.calls);

/** @type {(divisor: string) => string} */
const perTitleOf = divisor => /^[\d\s,_]+[kmg]?$/i.test(divisor) ? `Per operation, of ${divisor}` : `Per call of ${divisor}`;

/** @type {(measure: Measure) => number} What divides a measure's figures, or 0. A level is not made by calls. */
const callsThatDivide = measure => measure.kind === "counter" ? divisors.get(view.per) ?? 0 : 0;

function connectDivisors() {
    const chooser = /** @type {HTMLSelectElement} */ (byId("per"));
    const usable = [...divisors.keys()].filter(name => divisors.get(name));
    chooser.append(...usable.map(name => element("option", {value: name}, perTitleOf(withoutPackage(name)))));
    chooser.hidden = !usable.length;
    chooser.onchange = () => change({per: chooser.value});
    onChange(["per"], () => {
        chooser.value = usable.includes(view.per) ? view.per : "";
    });
}

/**
 * @param {Totals} totals
 * @param {Measure} measure
 */
function spellEstimate(totals, measure) {
    const margin = marginOf(totals, measure);
    return spellAmount(measure, amountOf(totals, measure)) + (margin ? ` ± ${spellQuantity(measure, margin)}` : "");
}

function showFigures() {
    const figures = mainMeasures().flatMap(measure => {
        const {total} = measure.table, spell = (/** @type {number} */ value) => spellQuantity(measure, value);
        if (!data.diff)
            return [[titleOf(measure), spell(amountOf(total, measure))]];
        const difference = changeOf(total, measure);
        return [[titleOf(measure), `${spell(oldAmountOf(total, measure))} → ${spell(amountOf(total, measure))}`],
                [`Change in ${inSentence(measure.title)}`, spellChange(difference, spell), directionOf(difference)]];
    });
    const bytes = measures.find(measure => measure.name === "bytes");
    if (data.duration_ms) {
        figures.push(["Duration", spellDuration(data.duration_ms * 1e6)]);
        if (bytes)
            figures.push(["Mean rate", `${spellBytes(amountOf(bytes.table.total, bytes) * 1e3 / data.duration_ms)}/s`]);
    }
    if (data.jvm_bytes)
        figures.push(["The JVM's own figure", spellBytes(data.jvm_bytes)]);
    byId("figures").append(...figures.map(([title, value, className = ""]) =>
        element("div", {}, element("dt", {}, title), element("dd", {className}, value))));
}

/** @param {Measure} measure */
function describeSelectedChange(measure) {
    const {total} = selection.of(measure.table);
    /** @type {(value: number) => string} */
    const spell = value => spellAmount(measure, value);
    return `${spellChange(changeOf(total, measure), spell)}, from ${spell(oldAmountOf(total, measure))} to ` +
           spell(amountOf(total, measure));
}

/** @param {Measure} measure */
function describeSelected(measure) {
    if (data.diff)
        return describeSelectedChange(measure);
    const {total, self} = selection.of(measure.table), amount = amountOf(total, measure);
    const share = spellShare(amount / amountOf(measure.table.total, measure) || 0);
    const whole = `${spellEstimate(total, measure)}, ${share} of all`;
    if (amountOf(self, measure) === amount)
        return `${whole} (${selection.isEstimate(measure) ? "estimated" : "exact"})`;
    return `${whole}, in total with what it calls (${selection.isEstimate(measure) ? "estimated" : "exact"}); ` +
           `self ${spellEstimate(self, measure)}`;
}

/** @param {Filter} filter */
function filterChip(filter) {
    const label = `${FILTER_TITLES[filter]}: ${view[filter]}`;
    return element("button", {className: "chip", ariaLabel: `Remove the filter ${label}`, title: "Remove this filter",
                              onclick: () => change({[filter]: ""})}, label);
}

function showSelection() {
    const measure = chosenMeasure(), calls = callsThatDivide(measure), {problem} = selection.search;
    const perCall = amountOf(selection.of(measure.table).total, measure) / calls;
    byId("filters").replaceChildren(...FILTERS.filter(filter => view[filter]).map(filterChip));
    byId("selected").textContent = (selection.narrows ? `Selected: ${describeSelected(measure)}. ` : "") +
                                   (calls ? `${perTitleOf(view.per)}: ${spellAmount(measure, perCall)}.` : "");
    byId("search-problem").textContent = problem ?? "";
    byId("search").setAttribute("aria-invalid", String(Boolean(problem)));
    byId("selection").hidden = !selection.narrows && !problem && !calls;
}
