// The chosen measure over time, stacked by location, with the pauses beneath it and a table of the selected range.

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
        this.pauses = timeline.pauses.map(([start, end, count, paused, longest]) => ({start, end, count, paused, longest}));
        this.whole = {start: 0, end: timeline.end_ns};
        this.table = new SortableTable(byId("range-table"), 5, "rangeOrder");

        byId("timeline").hidden = false;
        byId("timeline-zoom").onclick = () => change({shown: `${this.range.start}~${this.range.end}`, from: "", to: ""});
        byId("timeline-reset").onclick = () => change({shown: "", from: "", to: ""});
        byId("range-from").onchange = byId("range-to").onchange = () => this.selectTyped();
        this.canvas.onpointerdown = event => this.drag(event);
        this.canvas.onmousemove = event => showTip(event, this.describe(event));
        this.canvas.onmouseleave = event => showTip(event, null);
        onChange(SELECTION_CHOICES, () => {
            this.measure = chosenMeasure();
            this.isLevel = this.measure.kind === "gauge";
            this.selected = selectedPoints(this.measure);
            this.processes = chosenProcesses();
            this.pausesShown = this.processes ? [] : this.pauses; // a merge does not say whose they are
        });
        onChange([...SELECTION_CHOICES, "from", "to", "shown", "theme"], () => this.show());
    }

    pausesIn({start, end}) {
        return this.pausesShown.filter(pause => pause.end >= start && pause.start <= end);
    }

    // A rate for what adds up over time, and otherwise the level itself.
    spellHeight(value) {
        return spellQuantity(this.measure, value) + (this.isLevel ? "" : "/s");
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
        const {measure} = this, {points} = this.selected;
        this.series = locationsWithin(points, measure, this.visible).map(({location}) => location)
                          .filter(location => placeOfKey(location) !== OTHER_LOCATIONS && (selection.narrows || !isJvmWork(location, measure)))
                          .slice(0, SERIES_COLORS.length);
        this.rates = [...this.series, -1].map(() => new Float64Array(this.width));
        for (const point of points) {
            const left = this.xOf(point.start) - PLOT.left, right = this.xOf(point.end) - PLOT.left;
            const rates = this.rates.at(this.series.indexOf(point.location));
            const rate = amountOf(point, measure) * (this.isLevel ? 1 : 1e9 / (point.end - point.start));
            for (let x = Math.max(0, Math.floor(left)); x < Math.min(this.width, right); x++)
                rates[x] += rate * (Math.min(x + 1, right) - Math.max(x, left));
        }
        this.totalRates = this.rates.reduce((sums, rates) => sums.map((sum, x) => sum + rates[x]));
    }

    seriesColor(index) {
        return index < this.series.length ? SERIES_COLORS[index] : REST_COLOR;
    }

    // Returns the rate at the top of the plot.
    drawAxes(context) {
        const highest = Math.max(4, ...this.totalRates);
        const unit = this.measure.unit === "bytes" ? 1024 ** Math.floor(Math.log2(highest) / 10) : 1;
        const rateStep = roundStep(highest / unit / 4) * unit, top = Math.ceil(highest / rateStep) * rateStep;
        const compact = new Intl.NumberFormat("en-US", {notation: "compact"});
        const faint = themeValue("faint"), rule = themeValue("rule");
        context.textAlign = "right";
        for (let rate = 0; rate < top + rateStep / 2; rate += rateStep) {
            const y = Math.round(PLOT.top + PLOT.height * (1 - rate / top));
            context.fillStyle = rule;
            context.fillRect(PLOT.left, y, this.width, 1);
            context.fillStyle = faint;
            context.fillText(this.measure.unit === "count" && !this.isLevel ? `${compact.format(rate)}/s` : this.spellHeight(rate),
                             PLOT.left - 8, y);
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
            this.fillSpan(context, pause.start, pause.end, PLOT.pauseTop, PLOT.pauseHeight);
        context.fillStyle = themeValue("ink");
        for (const burst of this.processes ? [] : this.bursts)
            this.fillSpan(context, burst.start_ns - 2 * this.step, burst.end_ns + 2 * this.step, 4, 4);
        if (this.range && this.range !== this.visible) {
            context.globalAlpha = 0.12;
            this.fillSpan(context, this.range.start, this.range.end, 0, PLOT.pauseTop + PLOT.pauseHeight);
        }
    }

    isWholeRun() {
        return !this.isLevel && this.range.start <= this.whole.start && this.range.end >= this.whole.end - 1e3;
    }

    summarise(total) {
        const {measure, range} = this, {start, end} = range, pauses = pausedWithin(this.pauses, range);
        const amount = spellAmount(measure, amountOf(total, measure)), reading = lastReadingIn(measure.table, range);
        const peaks = measure.name === "bytes" && !selection.narrows ? this.timeline.peaks : [];
        const peak = peaks.reduce((most, [from, to, bytes]) => from >= start && to <= end ? Math.max(most, bytes * 1e9 / (to - from)) : most, 0);
        const cut = this.selected.points.some(point => overlapOf(point, range) > 0 && (point.start < start || point.end > end));
        const figure = !this.isLevel ? amount + (this.processes && this.isWholeRun() ? "" : ` in ${spellDuration(end - start)}`) + (peak ? `, at most ${spellBytes(peak)}/s` : "")
                       : reading < 0 ? "No reading was taken in this range"
                                     : `${amount} at ${spellMoment(reading, 1e6)}, the last reading in this range`;
        byId("range-summary").textContent = this.processes ? `${figure}.` :
            `${figure}. Pauses: ${spellCount(pauses.count)}` +
            (pauses.count ? `, ${pauses.estimated ? "about " : ""}${spellDuration(pauses.paused)} within the range.` : ".");
        byId("range-meaning").textContent = this.isWholeRun()
            ? `Self in the whole run, ${selection.isEstimate(measure) ? "estimated" : "exact"}, as under Totals.` +
              (this.selected.estimated ? " The chart scales each location by its selected share of the run." : "") :
            (this.selected.estimated ? "Estimated: the timeline knows only locations and threads, so each is scaled by its selected share of the run."
             : measure.sampled       ? "Self, estimated from samples."
             : cut                   ? "Self. Estimated at the ends of the range, which fall between two readings."
                                     : "Self, as read while the program ran, so it can be a little off.") +
            (measure.table.mixed ? " The estimated rows have no times, and are left out." : "") +
            (this.selected.folded ? " Locations too small to have a series of their own are left out." : "");
    }

    listRange(problem) {
        byId("range-from").value = view.from || (problem ? "" : parseFloat(spellMoment(this.range.start, 1e3)));
        byId("range-to").value = view.to || (problem ? "" : parseFloat(spellMoment(this.range.end, 1e3)));
        byId("range-table").hidden = byId("range-meaning").hidden = Boolean(problem);
        if (problem) {
            byId("range-summary").textContent = problem;
            byId("range-table").replaceChildren();
            return;
        }
        const read = locationsWithin(this.selected.points, this.measure, this.range);
        const found = this.isWholeRun() ? locationsOfRun(this.measure, read) : read;
        const total = sumOf(this.measure.table, found);
        this.summarise(total);
        const mainThread = ({threads}) => names[[...threads].sort((a, b) => b[1] - a[1])[0][0]] +
                                          (threads.size > 1 ? ` and ${threads.size - 1} more` : "");
        const columns = [...nameColumns([["Location", "location", ({location}) => placeOfKey(location)]]),
                         ...(found.some(mainThread) ? [textColumn("Thread", mainThread)] : []), ...totalsColumns(total)];
        this.table.show(columns, found, columns.find(column => column.title === titleOf(this.measure)).value,
                        ({location}) => isJvmWork(location, this.measure));
    }

    show() {
        const [start, end] = view.shown.split("~").map(Number), typed = typedRange(this.whole);
        const recorded = this.measure.table.points.some(point => amountOf(point, this.measure));
        const problem = !recorded ? `The timeline holds no ${inSentence(this.measure.title)}.`
                        : this.selected.ofOthersToo
                            ? `This timeline adds up all processes. For one alone, open its own profile: ${spellName(this.processes[0].file ?? "")}`
                            : typed.problem;
        this.canvas.hidden = byId("timeline-legend").hidden = !recorded || Boolean(this.selected.ofOthersToo);
        this.visible = start >= 0 && start < end && end <= this.whole.end ? {start, end} : this.whole;
        this.range = problem ? null : typed.range ?? this.visible;
        this.measureColumns();
        if (!this.canvas.hidden)
            this.draw();
        this.listRange(problem);
        const {period_ns: asked, achieved_period_ns: achieved, merged_share: merged} = this.timeline;
        const pace = this.measure.table.name === this.timeline.table && asked
            ? `A reading every ${spellDuration(achieved)} (${spellDuration(asked)} asked), ${spellShare(merged)} merged. ` : "";
        byId("timeline-note").textContent = `${pace}Drag to select.`;
        byId("timeline-zoom").disabled = !this.range || this.range === this.visible;
        byId("timeline-reset").disabled = !view.shown && !view.from && !view.to;
        fillLegend(byId("timeline-legend"), [
            ...this.series.map((location, index) => [SERIES_COLORS[index], placeOfKey(location)]),
            [REST_COLOR, this.measure.unit === "nanoseconds" ? "Other locations, and the JVM's own work" : "Other locations"],
            ...(this.pausesShown.length ? [[themeValue("pause"), "GC pause"]] : []),
            ...(this.bursts.length ? [[themeValue("ink"), "Burst"]] : []),
        ]);
    }

    // Selects a range, and zooms to it with its surroundings.
    reveal(start, end, choices) {
        const margin = 2 * (end - start);
        change({...choices, shown: `${Math.max(0, start - margin)}~${Math.min(this.whole.end, end + margin)}`,
                from: String(start / 1e9), to: String(end / 1e9)});
    }

    selectTyped() {
        const from = byId("range-from").value, to = byId("range-to").value;
        const within = from * 1e9 >= this.visible.start && to * 1e9 <= this.visible.end;
        change({from, to, shown: within ? view.shown : ""});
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
            const seconds = time => this.range === this.visible ? "" : String(Math.round(time / 1e3) / 1e6);
            change({from: seconds(this.range.start), to: seconds(this.range.end)});
        }, {once: true});
    }

    describe(event) {
        const x = Math.floor(pointerIn(this.canvas, event).x - PLOT.left), time = this.timeAt(event);
        if (x < 0 || x >= this.width)
            return null;
        const rate = value => spellAmount(this.measure, value) + (this.isLevel ? "" : "/s");
        const describePause = ({count, paused, longest}) =>
            count === 1 ? `GC pause of ${spellDuration(paused)}`
                        : `${spellCount(count)} GC pauses, the longest ${spellDuration(longest)}`;
        return [`${spellMoment(time, this.step)}: ${rate(this.totalRates[x])}`,
                ...this.series.flatMap((location, index) =>
                    this.rates[index][x] > 0 ? [`${rate(this.rates[index][x])} ${placeOfKey(location)}`] : []),
                ...this.pausesIn({start: time - 2 * this.step, end: time + this.step}).slice(0, 3).map(describePause)];
    }
}
