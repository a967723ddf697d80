// The figures at the top of the page, and the bar that says what is selected.

/** @type {(value: number) => string} The class that colours a change. */
const directionOf = value => ["shrank", "", "grew"][Math.sign(value) + 1];

/** @returns {Measure[]} Both measures of a paired table, and the first of every other that has something to show. */
function mainMeasures() {
    return tables.filter((table, at) => !at || (!table.minor && (amountOf(table.total, table.measures[0]) ||
                                                                 oldAmountOf(table.total, table.measures[0]))))
        .flatMap(table => table.paired ? table.measures : table.measures.slice(0, 1));
}

/** @type {(chosen: Measure) => Measure[]} One for each of the other tables. */
const measuresBeside = chosen => mainMeasures().filter(measure => measure.table !== chosen.table && measure === measure.table.measures[0]);

/** @type {(measure: Measure) => string} */
const titleOf = measure => measure.title + (measure.sampled ? " (estimated)" : measure.table.mixed ? " (partly estimated)" : "");

/** @type {(divisor: string) => string} */
const perTitleOf = divisor => isNumberOfCalls(divisor) ? `Per operation, of ${divisor}` : `Per call of ${divisor}`;

function connectDivisors() {
    const chooser = /** @type {HTMLSelectElement} */ (byId("per"));
    const usable = [...new Set([...allOperations.filter(({calls}) => calls).map(({name}) => spellName(name)), VIEW_DEFAULTS.per])]
                       .filter(Boolean);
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

// They are of the whole profile, or of the processes that are selected.
function showFigures() {
    const processes = chosenProcesses();
    /** @type {(measure: Measure) => Totals} */
    const totalOf = ({table}) => processes ? sumOf(table, table.rows.filter(belongsTo(processes))) : table.total;
    /** @type {{duration_ms?: number, jvm_bytes?: number}} */
    const run = !processes ? data : processes.length === 1 ? processes[0] : {};
    const figures = mainMeasures().flatMap(measure => {
        const total = totalOf(measure), spell = (/** @type {number} */ value) => spellQuantity(measure, value);
        if (!data.diff)
            return [[measure.table.exact_total && measure === measure.table.measures[0] ? measure.title : titleOf(measure),
                     spell(amountOf(total, measure))]];
        const difference = changeOf(total, measure), margin = marginOf(total, measure);
        return [[titleOf(measure), `${spell(oldAmountOf(total, measure))} → ${spell(amountOf(total, measure))}`],
                [`Change in ${inSentence(measure.title)}`, spellChange(difference, spell) + (margin ? ` ± ${spell(margin)}` : ""),
                 directionOf(difference)]];
    });
    const bytes = measures.find(measure => measure.name === "bytes");
    if (run.duration_ms) {
        figures.push(["Duration", spellDuration(run.duration_ms * 1e6)]);
        if (bytes)
            figures.push(["Mean rate", `${spellBytes(amountOf(totalOf(bytes), bytes) * 1e3 / run.duration_ms)}/s`]);
    }
    if (run.jvm_bytes)
        figures.push(["The JVM's own figure", spellBytes(run.jvm_bytes)]);
    byId("figures").replaceChildren(...figures.map(([title, value, className = ""]) =>
        element("div", {}, element("dt", {}, title), element("dd", {className}, value))));
}

/** @param {Measure} measure */
function describeSelectedChange(measure) {
    const {total} = selection.of(measure.table);
    /** @type {(value: number) => string} */
    const spell = value => spellAmount(measure, value);
    const margin = marginOf(total, measure);
    return `${spellChange(changeOf(total, measure), spell)}${margin ? ` ± ${spell(margin)}` : ""}, from ` +
           `${spell(oldAmountOf(total, measure))} to ${spell(amountOf(total, measure))}${selection.isEstimate(measure) ? " (estimated)" : ""}`;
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
    const label = `${(filter === "type" && chosenMeasure().table.type_title) || FILTER_TITLES[filter]}: ${view[filter]}`;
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
