// What to fix: the largest cost at the top of the page, and then the other findings.

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {string} title
 * @property {string} amount
 * @property {string} summary
 * @property {string} [fix]
 * @property {string} [subject] The type or library method concerned.
 * @property {string} method
 * @property {number} [line]
 * @property {number} rank On the first screen, from 1; 0 if it is left off.
 * @property {boolean} [grows] Whether it is about memory that grows, which matters however small it is.
 * @property {number} [start_ns]
 * @property {number} [end_ns]
 * @property {{method: string, line?: number}[]} [stack]
 */

const FINDINGS_AT_FIRST = 6;

/** @type {Record<string, string>} The other kinds are about growth or allocation. */
const FINDING_MEASURES = {retained: "live", promotion: "copied", waiting: "waiting"};

/** @type {Finding[]} */
const allFindings = [...data.findings ?? []].sort((a, b) => Number(!a.rank) - Number(!b.rank) || a.rank - b.rank);

/**
 * Memory that grows is shown by a level: the first that has the finding's type, which tells the heap from what is outside it.
 * @param {Finding} finding
 * @returns {Measure}
 */
function measureOfFinding({kind, grows, subject = ""}) {
    const levels = grows ? measures.filter(measure => measure.kind === "gauge" && measure.unit === "bytes") : [];
    const type = keyOfPlace(spellName(subject));
    return measures.find(({name}) => name === FINDING_MEASURES[kind]) ??
           levels.find(({table}) => table.rows.some(row => row.type === type)) ?? levels[0] ?? measures[0];
}

/** @type {(finding: Finding) => string} */
const placeOfFinding = ({method, line}) => spellPlace(spellName(method), line);

/** Selects its line, or its method where it names no line. */
function findingCondition(/** @type {Finding} */ finding) {
    const wanted = keyOfPlace(placeOfFinding(finding));
    return anywhereInStack(key => (finding.line ? key : nameOfKey(key)) === wanted);
}

/**
 * Both its name and its button go to the line in the flame graph.
 * @param {Finding} finding
 * @param {Partial<View>} choices
 */
function findingName(finding, choices) {
    const name = placeOfFinding(finding), filters = {[finding.line ? "frame" : "method"]: name};
    const button = framesButton(filters, choices);
    if (keyOfPlace(name) < 0)
        return element("div", {className: "name"}, element("code", {}, name));
    return element("div", {className: "name"}, button, nameLink(name, "Show its frames", () => button.click()));
}

/**
 * Empty where the line calls nothing else that is charged.
 * @param {Finding} finding
 * @param {Measure} measure
 */
function describeCallees(finding, measure) {
    const {table} = measure, condition = findingCondition(finding), paths = pathsThatMeet([condition], table.paths);
    const self = amountOf(sumOf(table, paths.filter(path => condition.ofRow(path.row))), measure);
    const total = amountOf(sumOf(table, paths), measure);
    return total <= 1.01 * self ? "" : `${measure.title} in the whole profile: self ${spellAmount(measure, self)}; ` +
                                       `total with what it calls ${table.divided ? "about " : ""}${spellAmount(measure, total)}.`;
}

/** The text of its line, if the page holds that. */
function sourceOfFinding(/** @type {Finding} */ finding) {
    const method = nameOfKey(keyOfPlace(placeOfFinding(finding)));
    const [, text] = sourceFiles.find(({methods}) => methods.includes(method))?.lines.find(([line]) => line === finding.line) ?? [];
    return text ? [element("p", {}, element("code", {}, spellName(text.trim())))] : [];
}

/**
 * @param {Finding} finding
 * @param {TimelineChart | null} chart
 */
function findingCard(finding, chart, measure = measureOfFinding(finding)) {
    const choices = {...NO_FILTERS, search: "", measure: measure.name};
    const summary = element("p", {className: "evidence"}, `${spellName(finding.summary)} ${describeCallees(finding, measure)}`);
    if (chart && "start_ns" in finding) {
        const onclick = () => {
            chart.reveal(finding.start_ns, finding.end_ns, choices);
            goToPart(byId("timeline"));
        };
        summary.append(" ", element("button", {className: "link", onclick}, "Show"));
    }
    const card = element("article", {className: "finding"}, element("h3", {}, finding.title, element("span", {}, finding.amount)),
                         findingName(finding, choices), ...sourceOfFinding(finding),
                         finding.fix ? element("p", {className: "fix"}, spellName(finding.fix)) : "", summary);
    if (finding.stack?.length)
        card.append(element("details", {}, element("summary", {}, "Most common stack"),
                            ...finding.stack.map(({method, line}) => element("code", {}, spellPlace(spellName(method), line)))));
    return card;
}

/**
 * A location that no finding explains, said in the form of one.
 * @param {Totals & {key: number}} location
 * @param {Measure} measure
 * @returns {Finding}
 */
function describeLocation(location, measure) {
    const {table} = measure, amount = amountOf(location, measure);
    const paths = selection.of(table).paths.filter(({row}) => row.location === location.key);
    /** @type {(field: RowField) => Totals & {key: number}} */
    const chief = field => [...groupPaths(table, paths, ({row}) => [row[field]]).values()]
                               .sort((a, b) => amountOf(b, measure) - amountOf(a, measure))[0];
    /** @type {(most: Totals & {key: number}, words: string) => string} */
    const chiefly = (most, words) =>
        most.key && !isLabel(most.key) ? ` ${spellShare(amountOf(most, measure) / amount)} of that ${words} ${names[most.key]}.` : "";
    const share = spellShare(amount / amountOf(table.total, measure));
    const sureness = measure.sampled || holdsEstimates(location, measure) || (selection.narrows && selection.isEstimate(measure))
                         ? "estimated" : "exact";
    return {
        kind: "",
        rank: 0,
        title: `${measure.title}: the largest ${isLabel(location.key) ? "location" : "of your lines"}`,
        amount: spellEstimate(location, measure),
        method: names[nameOfKey(location.key)],
        line: lineOfKey(location.key),
        summary: `${share} of all (${sureness}).` + chiefly(chief("via"), "is in its call of") +
                 chiefly(chief("type"), table.type_title ? `has the ${inSentence(table.type_title)}:` : "is"),
    };
}

/**
 * The chosen measure's first finding with a fix, unless some line costs far more. A leak comes first until the reader chooses.
 * @param {Finding[]} findings
 * @returns {{finding: Finding, measure: Measure} | undefined}
 */
function largestCost(findings) {
    const chosen = chosenMeasure(), locations = rankedLocations(chosen), [largest] = locations;
    const isChosen = (/** @type {Finding} */ finding) => measureOfFinding(finding).table === chosen.table;
    const settled = findings.filter(({rank, kind}) => rank && kind !== "unsettled");
    const finding = settled.find(each => each.fix && (isChosen(each) || (each.grows && view.measure === VIEW_DEFAULTS.measure)));
    if (finding) {
        const {ofRow} = findingCondition(finding), own = sumOf(chosen.table, locations.filter(({row}) => ofRow(row)));
        if (finding.grows || !largest || 2 * amountOf(own, chosen) >= amountOf(largest, chosen))
            return {finding, measure: isChosen(finding) ? chosen : measureOfFinding(finding)};
    }
    if (!largest)
        return undefined;
    const about = settled.filter(each => placeOfFinding(each) === placeOfKey(largest.key));
    const described = about.find(each => isChosen(each) && (each.fix || !("start_ns" in each)));
    const other = about.find(each => each.fix && measureOfFinding(each).name === "bytes" && chosen.name === "cpu"); // garbage takes time
    const plain = describeLocation(largest, chosen);
    return {finding: described ?? {...plain, fix: other && `${other.title}. ${other.fix}`}, measure: chosen};
}

function showFindings(/** @type {TimelineChart | null} */ chart) {
    const inSelection = (/** @type {Finding} */ finding) =>
        pathsThatMeet([findingCondition(finding)], selection.of(measureOfFinding(finding).table).paths).length > 0;
    const selected = selection.narrows ? allFindings.filter(inSelection) : allFindings, lead = largestCost(selected);
    byId("lead").hidden = !lead;
    byId("lead-card").replaceChildren(...(lead ? [findingCard(lead.finding, chart, lead.measure)] : []));

    if (lead?.measure.name === "waiting")
        byId("lead-card").querySelector(".evidence")?.append(describeCallTime());

    const rest = selected.filter(finding => finding !== lead?.finding);
    const atFirst = Math.min(FINDINGS_AT_FIRST, rest.filter(({rank}) => rank).length);
    /** @type {(count: number) => void} */
    const list = count => byId("finding-cards").replaceChildren(...rest.slice(0, count).map(finding => findingCard(finding, chart)));
    list(atFirst);
    byId("findings").hidden = !rest.length;
    byId("lead-note").textContent = (selection.narrows ? "Within the selection. A finding's figures are of the whole profile. " : "") +
                                    (data.findings_warning ?? "");
    byId("findings-note").textContent = selection.narrows ? `${selected.length} of ${allFindings.length} are on the selected stacks.` : "";
    Object.assign(byId("more-findings"), {
        hidden: rest.length === atFirst,
        textContent: `Show ${rest.length - atFirst} more`,
        onclick: () => {
            list(rest.length);
            (byId("finding-cards").children[atFirst].querySelector("button") ?? byId("findings").querySelector("h2"))?.focus();
            byId("more-findings").hidden = true;
        },
    });
}
