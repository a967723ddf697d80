// Fills the page and connects its controls.

const FINDINGS_AT_FIRST = 6;
const MAX_FACTS = 200;
const FINDING_MEASURES = {leak: "live", promotion: "copied"}; // the other kinds are about allocation

function showFacts() {
    const subject = spellName(data.subject);
    document.title = subject ? `${subject} · jtally` : "jtally";
    byId("subject").textContent = subject;
    const textOf = ({title, subject: about, text, value, unit}) => spellName(
        title === "Filter" ? `--${about} ${text}` : (about ? `${about}: ` : "") + (text ?? spellQuantity({unit}, value)));
    const labelOf = ({side, title}) => spellName(side ? `${side}: ${inSentence(title)}` : title);
    for (const fact of data.facts.slice(0, MAX_FACTS))
        byId("facts").append(element("dt", {}, labelOf(fact)), element("dd", {}, textOf(fact)));
    for (const fact of data.facts.filter(({title}) => ["Warning", "Filter", "Figures"].includes(title)))
        byId("figures").before(element("p", {className: "caution"}, `${labelOf(fact)}: ${textOf(fact)}`));
    if (data.facts.length > MAX_FACTS)
        byId("facts").append(element("dt"), element("dd", {}, `and ${spellCount(data.facts.length - MAX_FACTS)} more`));
}

// The filter that selects a finding's line, or its method where it names no line.
function findingFilter(finding) {
    return {[finding.line ? "frame" : "method"]: spellPlace(spellName(finding.method), finding.line)};
}

function findingCondition(finding) {
    const wanted = keyOfPlace(Object.values(findingFilter(finding))[0]);
    return anywhereInStack(key => (finding.line ? key : nameOfKey(key)) === wanted);
}

function findingCard(finding, chart) {
    const measure = measures.find(({name}) => name === FINDING_MEASURES[finding.kind]) ?? measures[0];
    const condition = findingCondition(finding), paths = pathsThatMeet([condition], measure.table.paths);
    const self = sumOf(measure.table, paths.filter(path => condition.ofRow(path.row))), total = sumOf(measure.table, paths);
    const [[filter, name]] = Object.entries(findingFilter(finding));
    const card = element("article", {className: "finding"},
                         element("h3", {}, finding.title, element("span", {}, finding.amount)),
                         element("div", {className: "name"},
                                 framesButton({[filter]: name}, {...NO_FILTERS, search: "", measure: measure.name}),
                                 filterLink(filter, name)),
                         element("p", {}, spellName(finding.summary)));
    if (chart && "start_ns" in finding) {
        const reveal = () => {
            chart.reveal(finding.start_ns, finding.end_ns);
            byId("timeline").scrollIntoView({block: "nearest"});
        };
        card.lastChild.append(" ", element("button", {className: "link", onclick: reveal}, "Show"));
    }
    card.append(element("p", {className: "fix"},
                        `${measure.title} in the whole profile: self ${spellAmount(measure, amountOf(self, measure))}; total with what it calls ` +
                        `${measure.table.divided ? "about " : ""}${spellAmount(measure, amountOf(total, measure))}.`));
    if (finding.fix)
        card.append(element("p", {className: "fix"}, spellName(finding.fix)));
    if (finding.stack?.length)
        card.append(element("details", {}, element("summary", {}, "Most common stack"),
                            ...finding.stack.map(({method, line}) => element("code", {}, spellPlace(spellName(method), line)))));
    return card;
}

function showFindings(findings, chart) {
    const inSelection = finding => tables.some(table => {
        const {ofRow, ofFrame} = findingCondition(finding);
        return selection.of(table).paths.some(path => ofRow(path.row) || path.frames.some(ofFrame));
    });
    const shown = selection.narrows ? findings.filter(inSelection) : findings;
    const list = count => byId("finding-cards").replaceChildren(...shown.slice(0, count).map(finding => findingCard(finding, chart)));
    list(FINDINGS_AT_FIRST);
    byId("findings").hidden = !findings.length;
    byId("findings-note").textContent = (selection.narrows ? `${shown.length} of ${findings.length} are on the selected stacks. ` : "") +
                                        (data.findings_warning ?? "");
    Object.assign(byId("more-findings"), {
        hidden: shown.length <= FINDINGS_AT_FIRST,
        textContent: `Show all ${shown.length}`,
        onclick: event => {
            list(shown.length);
            byId("finding-cards").children[FINDINGS_AT_FIRST].querySelector("button").focus();
            event.target.hidden = true;
        },
    });
}

function connectSearch() {
    const box = byId("search");
    let timer;
    box.onchange = () => {
        clearTimeout(timer);
        change({search: box.value.trim()});
    };
    box.oninput = () => {
        clearTimeout(timer);
        timer = setTimeout(box.onchange, 150);
    };
    onChange(["search"], () => box.value.trim() === view.search || (box.value = view.search));
}

function connectMeasures() {
    const choose = measure => change({measure, totalsOrder: "", rangeOrder: "", callersOrder: "", calleesOrder: ""});
    const main = mainMeasures(), others = measures.filter(measure => !main.includes(measure)), list = byId("other-measures");
    byId("measure").append(...main.map(({name, title}) => element("button", {value: name, onclick: () => choose(name)}, title)));
    list.append(...others.map(({name, title}) => element("option", {value: name}, title)));
    list.hidden = !others.length;
    list.onchange = () => choose(list.value || VIEW_DEFAULTS.measure);
    onChange(["measure"], () => {
        pressChoice(byId("measure"), chosenMeasure().name);
        list.value = others.includes(chosenMeasure()) ? view.measure : "";
    });
}

function connectControls() {
    matchMedia("(prefers-color-scheme: dark)").onchange = () => announce(["theme"]);
    byId("theme").onclick = () => change({theme: isDark() ? "light" : "dark"});
    onChange(["theme"], () => document.documentElement.classList.toggle("dark", isDark()));
    connectSearch();
}

function showProfile() {
    const findings = data.findings ?? [];
    const chart = data.timeline ? new TimelineChart(data.timeline, findings.filter(finding => finding.kind === "burst")) : null;
    connectMeasures();
    connectDivisors();
    showFigures();
    onChange([...SELECTION_CHOICES, "per"], showSelection);
    onChange([...FILTERS, "search"], () => showFindings(findings, chart));
    new TotalsTables();
    if (data.operations?.length)
        showOperations(data.operations);
    if (!data.diff) {
        new Neighbours();
        showNotRecorded();
    }
}

connectControls();
showFacts();
// The page of a .coz file has curves and nothing else.
const flame = tables.length ? new FlameGraph() : null;
byId("flame").hidden = byId("totals").hidden = !tables.length;
if (tables.length)
    showProfile();
if (data.causal)
    onChange([...FILTERS, "search", "theme"], showCurves);
announce(CHOICES);

let drawnWidth = document.body.clientWidth;
new ResizeObserver(() => {
    if (document.body.clientWidth !== drawnWidth) {
        drawnWidth = document.body.clientWidth;
        requestAnimationFrame(() => announce(["theme"]));
    }
}).observe(document.body);
