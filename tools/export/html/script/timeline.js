// The allocation rate over time, stacked by location, with the pauses beneath it and a table of the selected range.

const SERIES_COLORS = ["#e8833a", "#4b8fd6", "#45a884", "#9b79d8", "#d9b53f", "#4bb8c9"];
const REST_COLOR = "#9299a6";
const PLOT = {left: 78, top: 16, height: 160, pauseTop: 181, pauseHeight: 10, labelY: 204, fullHeight: 214};

// The least of 1, 2 or 5 times a power of ten that is at least `least`.
function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(least));
    return [1, 2, 5, 10].map(factor => factor * power).find(step => step >= least);
}

class TimelineChart {
    constructor(timeline, bursts) {
        Object.assign(this, {timeline, bursts, canvas: byId("timeline-canvas")});
        this.locations = timeline.locations.map(({method, line}) => spellPlace(spellName(method), line));
        this.threads = timeline.threads.map(spellName);
        this.whole = {start: 0, end: timeline.slices.at(-1).end_ns};
        this.visible = this.range = this.whole;
        this.table = new SortableTable(byId("range-table"), 5);

        byId("timeline").hidden = false;
        byId("timeline-note").textContent =
            `A reading every ${spellDuration(timeline.achieved_period_ns)} (${spellDuration(timeline.period_ns)} asked), ` +
            `${spellShare(timeline.merged_readings / timeline.readings || 0)} merged. Drag to select.`;
        byId("timeline-zoom").onclick = () => this.show(this.range, this.range);
        byId("timeline-reset").onclick = () => this.show(this.whole, this.whole);
        byId("range-from").onchange = byId("range-to").onchange = () => this.selectTyped();
        this.canvas.onpointerdown = event => this.drag(event);
        this.canvas.onmousemove = event => showTip(event, this.describe(event));
        this.canvas.onmouseleave = event => showTip(event, null);
        onChange(() => this.show(this.visible, this.range));
    }

    // Calls `visit` with each slice in the range and the share of it that lies within.
    eachSlice({start, end}, visit) {
        for (const slice of this.timeline.slices)
            if (slice.end_ns > start && slice.start_ns < end)
                visit(slice, (Math.min(end, slice.end_ns) - Math.max(start, slice.start_ns)) /
                                 (slice.end_ns - slice.start_ns));
    }

    // Totals by location, the largest first, each with its bytes by thread.
    locationsIn(range) {
        const found = new Map();
        this.eachSlice(range, (slice, share) => {
            for (const [location, thread, objects, bytes] of slice.cells) {
                if (!found.has(location))
                    found.set(location, noTotals({location, threads: new Map()}));
                const {threads} = addTotals(found.get(location), {objects, bytes}, share);
                threads.set(thread, (threads.get(thread) ?? 0) + bytes * share);
            }
        });
        return [...found.values()].sort((a, b) => b[view.measure] - a[view.measure]);
    }

    pausesIn({start, end}) {
        return this.timeline.pauses.filter(pause => pause.end_ns >= start && pause.start_ns <= end);
    }

    xOf(time) {
        return PLOT.left + (time - this.visible.start) / this.step;
    }

    timeAt(event) {
        const time = this.visible.start + (pointerIn(this.canvas, event).x - PLOT.left) * this.step;
        return Math.min(this.visible.end, Math.max(this.visible.start, time));
    }

    // The rate of each series in each column of pixels. The last series is the rest.
    measureColumns() {
        this.width = Math.max(1, this.canvas.clientWidth - PLOT.left);
        this.step = (this.visible.end - this.visible.start) / this.width;
        this.series = this.locationsIn(this.visible).map(({location}) => location)
                          .filter(location => this.locations[location] !== "<other locations>")
                          .filter(location => !view.search || view.search(this.locations[location]))
                          .slice(0, SERIES_COLORS.length);
        this.rates = [...this.series, -1].map(() => new Float64Array(this.width));
        this.eachSlice(this.visible, slice => {
            const left = this.xOf(slice.start_ns) - PLOT.left, right = this.xOf(slice.end_ns) - PLOT.left;
            for (const [location, , objects, bytes] of slice.cells) {
                const rates = this.rates.at(this.series.indexOf(location));
                const rate = (view.measure === "bytes" ? bytes : objects) * 1e9 / (slice.end_ns - slice.start_ns);
                for (let x = Math.max(0, Math.floor(left)); x < Math.min(this.width, right); x++)
                    rates[x] += rate * (Math.min(x + 1, right) - Math.max(x, left));
            }
        });
        this.totalRates = this.rates.reduce((sums, rates) => sums.map((sum, x) => sum + rates[x]));
    }

    seriesColor(index) {
        return index < this.series.length ? SERIES_COLORS[index] : REST_COLOR;
    }

    // Returns the rate at the top of the plot.
    drawAxes(context) {
        const highest = Math.max(4, ...this.totalRates);
        const unit = view.measure === "bytes" ? 1024 ** Math.floor(Math.log2(highest) / 10) : 1;
        const rateStep = roundStep(highest / unit / 4) * unit, top = Math.ceil(highest / rateStep) * rateStep;
        const compact = new Intl.NumberFormat("en-US", {notation: "compact"});
        const faint = themeValue("faint"), rule = themeValue("rule");
        context.textAlign = "right";
        for (let rate = 0; rate < top + rateStep / 2; rate += rateStep) {
            const y = Math.round(PLOT.top + PLOT.height * (1 - rate / top));
            context.fillStyle = rule;
            context.fillRect(PLOT.left, y, this.width, 1);
            context.fillStyle = faint;
            context.fillText(`${view.measure === "bytes" ? spellBytes(rate) : compact.format(rate)}/s`, PLOT.left - 8, y);
        }
        context.textAlign = "center";
        const timeStep = roundStep(this.step * 90);
        for (let tick = Math.ceil(this.visible.start / timeStep); tick * timeStep < this.visible.end - 30 * this.step; tick++)
            context.fillText(spellMoment(tick * timeStep, timeStep), this.xOf(tick * timeStep), PLOT.labelY);
        return top;
    }

    fillSpan(context, start, end, y, height) {
        const left = Math.max(PLOT.left, this.xOf(start));
        if (end >= this.visible.start)
            context.fillRect(left, y, Math.max(1.5, this.xOf(end) - left), height);
    }

    draw() {
        const context = prepareCanvas(this.canvas, PLOT.fullHeight);
        const scale = PLOT.height / this.drawAxes(context);
        const stacked = Float64Array.from(this.totalRates);
        for (let index = this.rates.length - 1; index >= 0; index--) {
            context.fillStyle = this.seriesColor(index);
            this.rates[index].forEach((rate, x) => {
                if (rate > 0)
                    context.fillRect(PLOT.left + x, PLOT.top + PLOT.height, 1, -stacked[x] * scale);
                stacked[x] -= rate;
            });
        }
        context.fillStyle = themeValue("pause");
        for (const pause of this.pausesIn(this.visible))
            this.fillSpan(context, pause.start_ns, pause.end_ns, PLOT.pauseTop, PLOT.pauseHeight);
        context.fillStyle = themeValue("ink");
        for (const burst of this.bursts)
            this.fillSpan(context, burst.start_ns - 2 * this.step, burst.end_ns + 2 * this.step, 4, 4);
        if (this.range !== this.visible) {
            context.globalAlpha = 0.12;
            this.fillSpan(context, this.range.start, this.range.end, 0, PLOT.pauseTop + PLOT.pauseHeight);
        }
    }

    listRange() {
        const {start, end} = this.range;
        const found = this.locationsIn(this.range), pauses = this.pausesIn(this.range);
        const total = found.reduce((sum, item) => addTotals(sum, item), noTotals());
        const sum = field => pauses.reduce((subtotal, pause) => subtotal + pause[field], 0);
        let peak = 0;
        this.eachSlice(this.range, ({peak: [from, to, bytes]}) => {
            if (to > start && from < end)
                peak = Math.max(peak, bytes * 1e9 / (to - from));
        });
        byId("range-summary").textContent =
            `${spellAmount(view.measure, total[view.measure])} in ${spellDuration(end - start)}` +
            (peak ? `, at most ${spellBytes(peak)}/s` : "") + `. Pauses: ${spellCount(sum("count"))}` +
            (pauses.length ? `, ${spellDuration(sum("paused_ns"))} in all.` : ".");
        byId("range-from").value = parseFloat(spellMoment(start, 1e3));
        byId("range-to").value = parseFloat(spellMoment(end, 1e3));

        const mainThread = ({threads}) => this.threads[[...threads].sort((a, b) => b[1] - a[1])[0][0]] +
                                          (threads.size > 1 ? ` and ${threads.size - 1} more` : "");
        const columns = [nameColumn("Location", ({location}) => this.locations[location]),
                         {title: "Thread", value: mainThread, cell: item => element("td", {}, mainThread(item))},
                         ...totalsColumns(total)];
        this.table.show(columns, found, MEASURE_TITLES[view.measure]);
    }

    show(visible, range) {
        Object.assign(this, {visible, range});
        this.measureColumns();
        this.draw();
        this.listRange();
        byId("timeline-zoom").disabled = range === visible;
        byId("timeline-reset").disabled = range === this.whole;
        fillLegend(byId("timeline-legend"), [
            ...this.series.map((location, index) => [SERIES_COLORS[index], this.locations[location]]),
            [REST_COLOR, "Other locations"],
            [themeValue("pause"), "GC pause"],
            ...(this.bursts.length ? [[themeValue("ink"), "Burst"]] : []),
        ]);
    }

    // Selects a range, and zooms to it with its surroundings.
    reveal(start, end) {
        const margin = 2 * (end - start);
        this.show({start: Math.max(0, start - margin), end: Math.min(this.whole.end, end + margin)}, {start, end});
    }

    selectTyped() {
        const start = Math.max(0, byId("range-from").valueAsNumber * 1e9);
        const end = Math.min(this.whole.end, byId("range-to").valueAsNumber * 1e9);
        if (start < end)
            this.show(start >= this.visible.start && end <= this.visible.end ? this.visible : this.whole, {start, end});
    }

    drag(down) {
        const anchor = this.timeAt(down);
        const follow = event => {
            const start = Math.min(anchor, this.timeAt(event)), end = Math.max(anchor, this.timeAt(event));
            this.range = end - start > Math.max(2 * this.step, 1e3) ? {start, end} : this.visible;
            this.draw();
        };
        addEventListener("pointermove", follow);
        addEventListener("pointerup", event => {
            removeEventListener("pointermove", follow);
            follow(event);
            this.show(this.visible, this.range);
        }, {once: true});
    }

    describe(event) {
        const x = Math.floor(pointerIn(this.canvas, event).x - PLOT.left), time = this.timeAt(event);
        if (x < 0 || x >= this.width)
            return null;
        const rate = value => `${spellAmount(view.measure, value)}/s`;
        const describePause = ({count, paused_ns: paused, longest_ns: longest}) =>
            count === 1 ? `GC pause of ${spellDuration(paused)}`
                        : `${spellCount(count)} GC pauses, the longest ${spellDuration(longest)}`;
        return [`${spellMoment(time, this.step)}: ${rate(this.totalRates[x])}`,
                ...this.series.flatMap((location, index) =>
                    this.rates[index][x] > 0 ? [`${rate(this.rates[index][x])} ${this.locations[location]}`] : []),
                ...this.pausesIn({start: time - 2 * this.step, end: time + this.step}).slice(0, 3).map(describePause)];
    }
}
