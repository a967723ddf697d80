// Fills the page and connects its controls.

const FINDINGS_AT_FIRST = 6;
const MAX_FACTS = 200;

function showFigures() {
    const difference = measure => grandTotals[measure] - grandTotals[OLD[measure]];
    const figures = data.measures.flatMap(measure => {
        const spell = measure === "bytes" ? spellBytes : spellCount, title = MEASURE_TITLES[measure];
        if (!data.diff)
            return [[title, spell(grandTotals[measure])]];
        return [[title, `${spell(grandTotals[OLD[measure]])} → ${spell(grandTotals[measure])}`],
                [`Change in ${measure}`, spellChange(difference(measure), spell),
                 ["shrank", "", "grew"][Math.sign(difference(measure)) + 1]]];
    });
    if (data.duration_ms) {
        figures.push(["Duration", spellDuration(data.duration_ms * 1e6)]);
        if (grandTotals.bytes)
            figures.push(["Mean rate", `${spellBytes(grandTotals.bytes * 1e3 / data.duration_ms)}/s`]);
    }
    if (data.jvm_bytes)
        figures.push(["The JVM's own figure", spellBytes(data.jvm_bytes)]);
    byId("figures").append(...figures.map(([title, value, className = ""]) =>
        element("div", {}, element("dt", {}, title), element("dd", {className}, value))));
}

function showFacts() {
    const subject = spellName(data.subject);
    document.title = subject ? `${subject} · jtally` : "jtally";
    byId("subject").textContent = subject;
    byId("about").hidden = !data.facts.length;
    for (const [title, text, about] of data.facts.slice(0, MAX_FACTS))
        byId("facts").append(element("dt", {}, title), element("dd", {}, spellName(about ? `${about}: ${text}` : text)));
    if (data.facts.length > MAX_FACTS)
        byId("facts").append(element("dt"), element("dd", {}, `and ${spellCount(data.facts.length - MAX_FACTS)} more`));
}

function findingCard(finding, chart) {
    const card = element("article", {className: "finding"},
                         element("h3", {}, finding.title, element("span", {}, spellBytes(finding.bytes))),
                         searchLink(spellPlace(spellName(finding.method), finding.line)),
                         element("p", {}, spellName(finding.summary)));
    if (chart && "start_ns" in finding) {
        const reveal = () => {
            chart.reveal(finding.start_ns, finding.end_ns);
            byId("timeline").scrollIntoView({block: "nearest"});
        };
        card.lastChild.append(" ", element("button", {className: "link", onclick: reveal}, "Show"));
    }
    if (finding.fix)
        card.append(element("p", {className: "fix"}, finding.fix));
    if (finding.stack?.length)
        card.append(element("details", {}, element("summary", {}, "Most common stack"),
                            ...finding.stack.map(({method, line}) => element("code", {}, spellPlace(spellName(method), line)))));
    return card;
}

function showFindings(findings, chart) {
    const cards = findings.map(finding => findingCard(finding, chart));
    byId("findings").hidden = !cards.length;
    byId("finding-cards").append(...cards.slice(0, FINDINGS_AT_FIRST));
    Object.assign(byId("more-findings"), {
        hidden: cards.length <= FINDINGS_AT_FIRST,
        textContent: `Show all ${cards.length}`,
        onclick: event => {
            byId("finding-cards").append(...cards);
            event.target.hidden = true;
        },
    });
}

function connectSearch() {
    const box = byId("search");
    let timer, last = "";
    box.onchange = () => {
        clearTimeout(timer);
        if (box.value.trim() === last)
            return;
        last = box.value.trim();
        let search = null;
        box.title = "";
        try {
            search = compileSearch(last);
        } catch (error) {
            box.title = error.message;
        }
        box.setAttribute("aria-invalid", Boolean(box.title));
        change({search});
    };
    box.oninput = () => {
        clearTimeout(timer);
        timer = setTimeout(box.onchange, 150);
    };
}

function connectControls() {
    const system = matchMedia("(prefers-color-scheme: dark)");
    view.dark = system.matches;
    system.onchange = () => change({dark: system.matches});
    byId("theme").onclick = () => change({dark: !view.dark});
    for (const button of byId("measure").children) {
        button.disabled = !data.measures.includes(button.value);
        button.onclick = () => change({measure: button.value});
    }
    onChange(() => {
        document.documentElement.classList.toggle("dark", view.dark);
        pressChoice(byId("measure"), view.measure);
    });
    connectSearch();
}

connectControls();
showFigures();
showFacts();
const findings = data.findings?.findings ?? [];
const chart = data.timeline?.slices.length
                  ? new TimelineChart(data.timeline, findings.filter(finding => finding.kind === "burst"))
                  : null;
showFindings(findings, chart);
const flame = new FlameGraph();
new TotalsTables();
change({measure: view.measure});

let drawnWidth = document.body.clientWidth;
new ResizeObserver(() => {
    if (document.body.clientWidth !== drawnWidth) {
        drawnWidth = document.body.clientWidth;
        requestAnimationFrame(() => change({}));
    }
}).observe(document.body);
