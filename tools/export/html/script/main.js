// Fills the page and connects its controls.

const MAX_FACTS = 200;
const TYPING_PAUSE = 2000; // milliseconds, after which more letters are a new search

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

// The letters of one search share an entry in the history. Enter, a pause, other text or any other choice ends it.
function connectSearch() {
    const box = byId("search");
    let timer, typedAt = -Infinity;
    const search = () => {
        clearTimeout(timer);
        const text = box.value.trim(), [shorter, longer] = [text, view.search].sort();
        change({search: text}, performance.now() - typedAt < TYPING_PAUSE && Boolean(shorter) && longer.startsWith(shorter));
    };
    box.onchange = () => {
        search();
        typedAt = -Infinity;
    };
    box.oninput = () => {
        clearTimeout(timer);
        timer = setTimeout(() => {
            search();
            typedAt = performance.now();
        }, 150);
    };
    onChange(CHOICES, () => typedAt = -Infinity);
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
    const chart = data.timeline ? new TimelineChart(data.timeline, allFindings.filter(finding => finding.kind === "burst")) : null;
    connectMeasures();
    connectDivisors();
    onChange(["process", "search"], showFigures);
    onChange([...SELECTION_CHOICES, "per"], showSelection);
    new TotalsTables();
    if (data.operations?.length)
        showOperations(data.operations);
    if (!data.diff) {
        onChange(SELECTION_CHOICES, () => showFindings(chart));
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
connectParts();
announce(CHOICES);

let drawnWidth = document.body.clientWidth;
new ResizeObserver(() => {
    if (document.body.clientWidth !== drawnWidth) {
        drawnWidth = document.body.clientWidth;
        requestAnimationFrame(() => announce(["theme"]));
    }
}).observe(document.body);
