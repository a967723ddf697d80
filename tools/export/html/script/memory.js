// The balance sheet: resident memory by part over time, and the limits.

/**
 * @typedef {{process?: string, note?: string, times_us: number[], resident: Record<string, number[]>,
 *            used: Record<string, number[]>, limits: Record<string, number>}} BalanceSheet
 * @typedef {{key: string, title: string, measured: boolean}} MemoryPart
 * @typedef {{key: string, title: string, counted: boolean}} MemoryLimit
 */

const MEMORY_COLORS = ["#4e79a7", "#a0cbe8", "#59a14f", "#8cd17d", "#b07aa1", "#f28e2b", "#f1ce63", "#e15759", "#ff9d9a",
                       "#86bcb6", "#9d7660", "#8a8f98"];
const MEMORY_CHART = {height: 220, left: 64, top: 8, bottom: 22};

/** @type {(series: number[]) => number} */
const lastLevel = series => series[series.length - 1];

/** @type {(headings: string[], rows: (Node | string)[][]) => Node} */
function memoryTable(headings, rows) {
    /** @type {(tag: string, cells: (Node | string)[]) => Node} */
    const row = (tag, cells) => element("tr", {}, ...cells.map((cell, i) => element(tag, {className: i ? "number" : ""}, cell)));
    return element("div", {className: "table"},
                   element("table", {}, element("thead", {}, row("th", headings)),
                           element("tbody", {}, ...rows.map(cells => row("td", cells)))));
}

/** @type {(sheet: BalanceSheet, parts: MemoryPart[]) => Node} */
function memoryPartsTable(sheet, parts) {
    const rows = parts.map(({key, title, measured}, i) => {
        const series = sheet.resident[key];
        const swatch = element("span", {style: `color: ${MEMORY_COLORS[i]}`, ariaHidden: "true"}, "■ ");
        return [element("span", {}, swatch, title), (measured ? "" : "about ") + spellBytes(lastLevel(series)),
                spellChange(lastLevel(series) - series[0], spellBytes)];
    });
    return memoryTable(["Part", "At the end", "Change"], rows.reverse());
}

/** @type {(sheet: BalanceSheet, limits: MemoryLimit[]) => Node} */
function memoryLimitsTable(sheet, limits) {
    return memoryTable(["Limit", "In use", "Of"], limits.map(({key, title, counted}) => {
        const spell = counted ? spellCount : spellBytes, used = lastLevel(sheet.used[key]);
        return [key === "heap" ? "heap, after an old collection" : title, used || key === "direct" ? spell(used) : "–",
                sheet.limits[key] ? spell(sheet.limits[key]) : "no limit"];
    }));
}

/** @type {(canvas: HTMLCanvasElement, sheet: BalanceSheet, parts: MemoryPart[]) => void} */
function drawMemory(canvas, sheet, parts) {
    const {height, left, top, bottom} = MEMORY_CHART, context = prepareCanvas(canvas, height), times = sheet.times_us;
    const width = canvas.clientWidth - left, span = Math.max(1, lastLevel(times) - times[0]);
    const tops = [times.map(() => 0)];
    parts.forEach(({key}, i) => tops.push(tops[i].map((below, at) => below + sheet.resident[key][at])));
    const most = Math.max(1, ...tops[parts.length]);
    const xs = times.map(time => left + (time - times[0]) / span * width);
    /** @type {(bytes: number) => number} */
    const y = bytes => top + (1 - bytes / most) * (height - top - bottom);
    for (let i = parts.length; i > 0; i--) {
        context.beginPath();
        context.moveTo(left, y(0));
        xs.forEach((x, at) => context.lineTo(x, y(tops[i][at])));
        context.lineTo(left + width, y(lastLevel(tops[i])));
        context.lineTo(left + width, y(0));
        context.fillStyle = MEMORY_COLORS[i - 1];
        context.fill();
    }
    context.fillStyle = themeValue("faint");
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
        context.textAlign = "right";
        context.fillText(spellBytes(share * most), left - 6, y(share * most));
        context.textAlign = share === 1 ? "right" : "left";
        context.fillText(spellMoment(share * span * 1e3, span * 100), left + share * width, height - bottom / 2);
    }
    canvas.onpointermove = event => {
        const {x} = pointerIn(canvas, event), distances = xs.map(each => Math.abs(each - x));
        const at = distances.indexOf(Math.min(...distances));
        showTip(event, [`${spellBytes(tops[parts.length][at])} at ${spellMoment((times[at] - times[0]) * 1e3, span)}`,
                        ...parts.map(({key, title}) => `${title}: ${spellBytes(sheet.resident[key][at])}`).reverse()]);
    };
    canvas.onpointerleave = event => showTip(event, null);
}

/** @type {(sheets: BalanceSheet[], parts: MemoryPart[], limits: MemoryLimit[]) => void} */
function showMemory(sheets, parts, limits) {
    const canvas = element("canvas", {role: "img", ariaLabel: "Resident memory over time, by part. The table has the figures."});
    const note = element("span", {className: "note"}), pair = element("div", {className: "pair"});
    const choice = element("select", {ariaLabel: "Process", hidden: sheets.length < 2},
                           ...sheets.map(({process}) => element("option", {}, spellName(process ?? ""))));
    const show = () => {
        const sheet = sheets[choice.selectedIndex];
        const total = parts.reduce((sum, {key}) => sum + lastLevel(sheet.resident[key]), 0);
        note.textContent = `${spellBytes(total)} at the end, for the whole process. ${spellName(sheet.note ?? "")}`;
        pair.replaceChildren(memoryPartsTable(sheet, parts), memoryLimitsTable(sheet, limits));
        drawMemory(canvas, sheet, parts);
    };
    const section = element("section", {id: "memory"},
                            element("div", {className: "bar"}, element("h2", {tabIndex: -1}, "Resident memory"), note, choice),
                            canvas, pair);
    // It leads the page only when something grows.
    const grows = (data.findings ?? []).some((/** @type {{kind: string}} */ {kind}) => kind === "leak" || kind === "growth");
    if (grows)
        byId("findings").after(section);
    else
        byId("about").before(section);
    choice.onchange = show;
    onChange(["theme"], show);
}

if (data.memory)
    showMemory(data.memory, data.memory_parts, data.memory_limits);
