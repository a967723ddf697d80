// What causal experiments predict: for each line, the program's gain against that line's speed-up.

/**
 * @typedef {object} Curve
 * @property {string} line The top-level class and the line, or what stands for the collector's pauses.
 * @property {string} point
 * @property {boolean} latency
 * @property {string} sentence
 * @property {number} experiments
 * @property {number} gain If the line's time were halved.
 * @property {number} margin
 * @property {[number, number][]} points Each is a speed-up, and the gain that was measured at it.
 */

const CURVE_PLOT = {left: 44, right: 18, top: 8, height: 120, fullHeight: 150};
const MOST_CURVES = 24;

/** @type {(share: number) => string} */
const spellGain = share => `${share > 0 ? "+" : ""}${(share * 100).toFixed(1)}%`;

/**
 * The profile's places that a curve's line stands for: the same line in any method of that class or one nested in it.
 * @param {Curve} curve
 * @returns {PlaceTest}
 */
function placesOfCurve(curve) {
    const [, owner = "", line] = /^(.*):(\d+)$/s.exec(spellName(curve.line)) ?? [];
    return key => lineOfKey(key) === Number(line) && [".", "$"].some(mark => names[nameOfKey(key)].startsWith(owner + mark));
}

/** @param {Curve} curve */
function isCurveSelected(curve) {
    if (!selection.narrows || (!selection.filters.length && selection.search.matches?.(spellName(curve.line))))
        return true;
    const condition = anywhereInStack(placesOfCurve(curve));
    return tables.some(table => pathsThatMeet([condition], selection.of(table).paths).length);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Curve} curve
 * @param {{low: number, high: number}} scale The same for every curve, so that they can be compared by eye.
 */
function drawCurve(canvas, curve, {low, high}) {
    const context = prepareCanvas(canvas, CURVE_PLOT.fullHeight);
    const width = canvas.clientWidth - CURVE_PLOT.left - CURVE_PLOT.right;
    /** @type {(speedup: number) => number} */
    const xOf = speedup => CURVE_PLOT.left + speedup * width;
    /** @type {(gain: number) => number} */
    const yOf = gain => CURVE_PLOT.top + CURVE_PLOT.height * (high - Math.min(high, Math.max(low, gain))) / (high - low);
    for (const gain of [low, 0, high / 2, high]) {
        context.fillStyle = themeValue(gain ? "rule" : "faint");
        context.fillRect(CURVE_PLOT.left, Math.round(yOf(gain)), width, 1);
        Object.assign(context, {fillStyle: themeValue("faint"), textAlign: "right"});
        context.fillText(`${Math.round(gain * 100)}%`, CURVE_PLOT.left - 6, yOf(gain));
    }
    context.textAlign = "center";
    for (const speedup of [0, 0.5, 1])
        context.fillText(`${speedup * 100}%`, xOf(speedup), CURVE_PLOT.fullHeight - 8);
    context.fillStyle = themeValue("shrank");
    for (const [speedup, gain] of curve.points) {
        context.beginPath();
        context.arc(xOf(speedup), yOf(gain), 2.5, 0, 2 * Math.PI);
        context.fill();
    }
    context.fillStyle = themeValue("accent");
    const top = yOf(curve.gain + curve.margin);
    context.fillRect(xOf(0.5) - 1.5, top, 3, yOf(curve.gain - curve.margin) - top);
    context.fillRect(xOf(0.5) - 6, yOf(curve.gain) - 1, 12, 2);
}

/** @param {Curve} curve */
function curveCard(curve) {
    const name = spellName(curve.line), isPlace = placesOfCurve(curve);
    const place = tables.flatMap(table => table.rows.find(row => isPlace(row.location))?.location ?? [])[0];
    const link = place ? [framesButton({frame: placeOfKey(place)}), filterLink("frame", placeOfKey(place))]
                       : [element("code", {}, name)];
    return element("article", {className: "finding"},
                   element("h3", {}, `${curve.latency ? "Latency" : "Throughput"}: ${spellName(curve.point)}`,
                           element("span", {}, `${spellGain(curve.gain)} ± ${(curve.margin * 100).toFixed(1)}`)),
                   element("div", {className: "name"}, ...link),
                   element("canvas", {role: "img", ariaLabel: `The gain for each speed-up of ${name}`}),
                   element("p", {}, curve.sentence),
                   element("p", {className: "evidence"}, `Estimated from ${spellCount(curve.experiments)} experiments.`));
}

function showCurves() {
    /** @type {{curves: Curve[], unranked: number, warning: string}} */
    const {curves, unranked, warning} = data.causal;
    const selected = curves.filter(isCurveSelected), shown = selected.slice(0, MOST_CURVES);
    const gains = shown.flatMap(curve => curve.points.map(([, gain]) => gain));
    const scale = {low: Math.max(-1, Math.floor(Math.min(-0.2, ...gains) * 5) / 5), high: Math.ceil(Math.max(0.2, ...gains) * 5) / 5};
    const cards = shown.map(curveCard);
    byId("causal").hidden = false;
    byId("curve-cards").replaceChildren(...cards);
    cards.forEach((card, at) => drawCurve(card.querySelector("canvas"), shown[at], scale));
    byId("causal-note").textContent = [
        curves.length ? "Across: how much of the line's time is taken away. Up: the share of the program's time that is saved. " +
                        "The bar is the estimate for half, with its margin."
                      : "There is too little data to rank any line.",
        shown.length < curves.length ? `Showing ${shown.length} of ${curves.length}; search to choose.` : "",
        curves.length && unranked ? `${unranked} more had too little data.` : "",
        warning,
    ].join(" ");
}
