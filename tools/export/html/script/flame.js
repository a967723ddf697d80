// The flame graph, root at the top. A frame's children are worked out only once it is wide enough to draw.

const ROW_HEIGHT = 19;
const NARROWEST = 2;     // pixels
const NARROW_PAGE = 100; // how many narrower frames a click on their block shows

const FLAME_SWITCHES = {
    "flame-lines": "lines", "flame-matches": "matchesOnly", "flame-changes": "changesOnly", "flame-bottom-up": "bottomUp",
    "flame-folded": "folded", "flame-jvm": "jvmWork"};

const FRAME_KINDS = {
    own: {label: "Your code", hue: 27, light: [92, 73], dark: [66, 30]},
    library: {label: "Library code", hue: 210, light: [52, 81], dark: [33, 35]},
    type: {label: "Allocated type", hue: 152, light: [42, 75], dark: [38, 27]},
    removed: {label: "Removed by the JIT", hue: 60, light: [12, 82], dark: [8, 28]},
    folded: {hue: 210, light: [30, 88], dark: [20, 27]},
    plain: {hue: 220, light: [10, 90], dark: [12, 22]},
    match: {label: "Search match", hue: 292, light: [80, 78], dark: [55, 42]},
};

function kindColor(kind, variation = 0) {
    const [saturation, lightness] = FRAME_KINDS[kind][isDark() ? "dark" : "light"];
    return `hsl(${FRAME_KINDS[kind].hue + variation * 14}, ${saturation}%, ${lightness + variation * 5}%)`;
}

// From -1 (gone) to 1 (new). The least change is tinted enough to tell from none.
function changeColor(relative) {
    if (relative === 0)
        return kindColor("plain");
    const strength = 0.25 + 0.75 * Math.sqrt(Math.abs(relative));
    const lightness = isDark() ? 20 + 20 * strength : 94 - 26 * strength;
    return `hsl(${relative > 0 ? 4 : 212}, ${isDark() ? 58 : 85}%, ${lightness}%)`;
}

class FlameGraph {
    constructor() {
        this.canvas = byId("flame-canvas");
        byId("flame-changes").parentElement.hidden = !data.diff;
        byId("flame-folded").parentElement.hidden = byId("flame-lines").parentElement.hidden = Boolean(data.diff);
        for (const [id, choice] of Object.entries(FLAME_SWITCHES)) {
            // A zoom is a path from the root, which means nothing once the graph is turned over or unfolded.
            byId(id).onchange = () => change({[choice]: byId(id).checked, ...(choice === "bottomUp" || choice === "folded" ? {zoom: ""} : {})});
            onChange([choice], () => byId(id).checked = view[choice]);
        }
        byId("flame-reset").onclick = () => this.zoom(this.root);
        this.canvas.onclick = event => this.open(this.frameAt(event) ?? this.focus);
        this.canvas.onmousemove = event => showTip(event, this.describe(this.frameAt(event)));
        this.canvas.onmouseleave = event => showTip(event, null);
        this.canvas.onkeydown = event => handleFlameKey(this, event);
        this.canvas.onfocus = this.canvas.onblur = () => this.draw();
        onChange([...SELECTION_CHOICES, ...Object.values(FLAME_SWITCHES)], () => this.build());
        onChange([...SELECTION_CHOICES, ...Object.values(FLAME_SWITCHES), "zoom", "theme"], () => {
            this.focus = followZoom(this, this.root, view.zoom ? view.zoom.split(".") : []).frame;
            this.draw();
        });
    }

    // A diff gives room to what went as well as to what came.
    widthOf(path) {
        const now = amountOf(path, this.measure), old = oldAmountOf(path, this.measure);
        return view.changesOnly && data.diff ? Math.abs(now - old) : Math.max(now, old);
    }

    newFrame(parent, fields) {
        return noTotals(this.measure.table, {parent, depth: parent ? parent.depth + 1 : 0, key: 0, width: 0, paths: [], ...fields});
    }

    addPath(frame, path) {
        frame.paths.push(path);
        frame.width += this.widthOf(path);
        addTotals(frame, path);
    }

    build() {
        this.measure = chosenMeasure();
        const {measure} = this, {table} = measure, {filtered, paths} = selection.of(table);
        let shown = view.matchesOnly ? paths : filtered;
        const ofJvm = selection.narrows ? [] : shown.filter(({row}) => isJvmWork(row.location, measure));
        const divisible = ofJvm.length > 0 && ofJvm.length < shown.length;
        byId("flame-jvm").parentElement.hidden = !divisible;
        this.leftOut = divisible && !view.jvmWork ? sumOf(table, ofJvm) : null;
        if (this.leftOut)
            shown = shown.filter(({row}) => !isJvmWork(row.location, measure));
        const label = this.leftOut ? "all Java code" : shown === table.paths ? "all" : "all selected";
        this.root = this.newFrame(null, {label, kind: "plain"});
        this.marks = [view.frame, view.location, view.site].filter(Boolean).map(keyOfPlace);
        this.markedMethod = view.method ? keyOfPlace(view.method) : -1;
        this.foldedStacks = new Map();
        this.matchedLocations = new Set(data.diff ? paths.map(({row}) => row.location) : []);
        for (const path of data.diff ? comparedPaths(table, shown) : shown)
            if (this.widthOf(path) > 0)
                this.addPath(this.root, path);
    }

    // Whether a filter names this place.
    isMarked(key, lines = true) {
        return nameOfKey(key) === this.markedMethod || this.marks.some(mark => (lines ? mark : nameOfKey(mark)) === key);
    }

    stepsOf({frames}) {
        if (view.folded && !this.foldedStacks.has(frames))
            this.foldedStacks.set(frames, foldFrames(frames, key => isOwnCode(key) || this.isMarked(key)));
        return this.foldedStacks.get(frames) ?? frames;
    }

    // The type, where a row has one, is the last step of a path, or the first from the bottom up.
    childrenOf(frame) {
        if (frame.children)
            return frame.children;
        const byKey = new Map();
        for (const path of frame.paths) {
            const frames = this.stepsOf(path), steps = frames.length + Boolean(path.row.type);
            if (frame.depth >= steps)
                continue;
            const at = view.bottomUp ? steps - 1 - frame.depth : frame.depth, leaf = at === frames.length;
            const run = Array.isArray(frames[at]) && frames[at];
            const key = leaf ? path.row.type : run ? 0 : view.lines ? frames[at] : nameOfKey(frames[at]);
            const slot = leaf ? -2 * key - path.row.removed - 1 : key;
            if (!byKey.has(slot))
                byKey.set(slot, this.newFrame(frame, run ? {kind: "folded", runs: new Set()}
                                                         : {key, kind: leaf && (path.row.removed ? "removed" : "type")}));
            byKey.get(slot).runs?.add(run);
            this.addPath(byKey.get(slot), path);
        }
        return frame.children = [...byKey.values()].sort((a, b) => b.width - a.width);
    }

    // Puts the cursor on the widest frame that a filter names, and scrolls to it.
    goToMark() {
        this.canvas.focus({preventScroll: true});
        const marked = this.boxes.filter(({frame}) => this.isMarked(frame.key, view.lines));
        this.moveCursor(marked.sort((a, b) => b.width - a.width || a.row - b.row)[0] ?? this.cursorBox(), 6);
    }

    // Stands for the children of `parent` from `first` on. Zooming into it shows the widest of them.
    narrowBlock(parent, first) {
        const narrow = parent.children.slice(first);
        const block = this.newFrame(parent, {
            label: `${spellCount(narrow.length)} narrower`, kind: "plain", children: narrow, narrow: true, first});
        for (const child of narrow)
            addTotals(block, child).width += child.width;
        return block;
    }

    place(focus, fullWidth) {
        const boxes = [];
        const chain = [];
        for (let frame = focus.parent; frame; frame = frame.parent)
            chain.unshift(frame);
        chain.forEach((frame, row) => boxes.push({frame, row, x: 0, width: fullWidth, above: true}));

        const pending = [{frame: focus, row: chain.length, x: 0, width: fullWidth}];
        for (let box; (box = pending.pop());) {
            boxes.push(box);
            const {frame} = box;
            if (frame.narrow && frame !== focus)
                continue;
            const children = this.childrenOf(frame);
            const paged = frame.narrow && children.length > NARROW_PAGE;
            const pageWidth = paged && children.slice(0, NARROW_PAGE).reduce((sum, child) => sum + child.width, 0);
            const scale = paged ? 0.9 * box.width / pageWidth : box.width / frame.width;
            let x = box.x;
            for (const [index, child] of children.entries()) {
                if (child.width * scale < NARROWEST || (paged && index === NARROW_PAGE)) {
                    const block = this.narrowBlock(frame, index);
                    const width = Math.min(block.width * scale, box.x + box.width - x);
                    if (width >= NARROWEST)
                        pending.push({frame: block, row: box.row + 1, x, width});
                    break;
                }
                pending.push({frame: child, row: box.row + 1, x, width: child.width * scale});
                x += child.width * scale;
            }
        }
        return boxes;
    }

    colorOf(frame) {
        const {test} = selection.search;
        const matches = each => test(each.key) || this.matchedLocations.has(each.key) || [...each.runs ?? []].some(run => run.some(test));
        if (test && (frame.narrow ? frame.children : [frame]).some(matches))
            return kindColor("match");
        if (data.diff) {
            const now = amountOf(frame, this.measure), old = oldAmountOf(frame, this.measure);
            return changeColor((now - old) / Math.max(now, old) || 0);
        }
        return kindColor(frame.kind || (isOwnCode(frame.key) ? "own" : "library"), frame.key ? nameOfKey(frame.key) * 0.618 % 1 - 0.5 : 0);
    }

    labelOf(frame) {
        if (frame.runs && !frame.label) {
            const lengths = [...new Set([...frame.runs].map(run => run.length))];
            frame.label = `${lengths.length > 1 ? "up to " : ""}${Math.max(...lengths)} library frames, folded`;
        }
        return frame.label ?? placeOfKey(frame.key);
    }

    drawLabel(context, box) {
        const room = box.width - 10;
        let label = this.labelOf(box.frame);
        if (context.measureText(label).width > room)
            label = withoutPackage(label);
        if (context.measureText(label).width > room && !box.frame.kind)
            label = label.replace(/^[^(]*\.(?=[^<])/, ""); // a method's own name says more than the start of its class's
        const needed = context.measureText(label).width;
        if (needed > room)
            label = label.slice(0, Math.max(0, Math.floor(label.length * room / needed) - 2)) + "…";
        context.fillText(label, box.x + 5, (box.row + 0.5) * ROW_HEIGHT, room);
    }

    draw() {
        this.boxes = this.place(this.focus, this.canvas.clientWidth);
        const context = prepareCanvas(this.canvas, this.boxes.reduce((most, box) => Math.max(most, box.row + 1), 0) * ROW_HEIGHT);
        const ink = themeValue("ink");
        for (const box of this.boxes) {
            context.globalAlpha = box.above ? 0.55 : 1;
            context.fillStyle = this.colorOf(box.frame);
            context.beginPath();
            context.roundRect(box.x, box.row * ROW_HEIGHT, box.width - 1, ROW_HEIGHT - 1, 2);
            context.fill();
            context.globalAlpha = 1;
            context.fillStyle = ink;
            if (box.width > 36)
                this.drawLabel(context, box);
            if (this.isMarked(box.frame.key, view.lines)) {
                Object.assign(context, {strokeStyle: themeValue("accent"), lineWidth: 3});
                context.strokeRect(box.x + 1.5, box.row * ROW_HEIGHT + 1, Math.max(1, box.width - 4), ROW_HEIGHT - 3);
            }
        }
        if (document.activeElement === this.canvas) {
            const {x, row, width} = this.cursorBox();
            Object.assign(context, {strokeStyle: ink, lineWidth: 2});
            context.strokeRect(x + 1, row * ROW_HEIGHT + 1, Math.max(1, width - 3), ROW_HEIGHT - 3);
        }
        this.explain();
    }

    cursorBox() {
        const boxAt = zoomText => this.boxes.find(box => zoomTextOf(box.frame) === zoomText);
        const cursor = this.boxes.find(box => box.frame === this.cursor) ?? (this.cursor?.narrow && boxAt(zoomTextOf(this.cursor)));
        return cursor || this.boxes.find(box => box.frame === this.focus);
    }

    moveCursor(box, rowsBelow = 0) {
        this.cursor = box.frame;
        this.draw();
        byId("flame-cursor").textContent = this.describe(box.frame).join(", ");
        const scroller = byId("flame-scroll"), top = box.row * ROW_HEIGHT;
        scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + (1 + rowsBelow) * ROW_HEIGHT - scroller.clientHeight));
        const onScreen = this.canvas.getBoundingClientRect().top + top;
        uncover(onScreen, onScreen + ROW_HEIGHT);
    }

    explain() {
        const {measure} = this, {table} = measure;
        const width = view.bottomUp ? "Under each frame are its callers." : "A frame's width is its total, with what it calls.";
        let note = data.diff         ? `Each frame is as wide as ${view.changesOnly ? "the changes in it" : "its larger side"}.`
                   : measure.sampled ? `Estimated from samples. ${width}`
                   : table.mixed     ? `Some rows are estimates, and the rest are exact. ${width}`
                   : table.divided   ? `Exact totals, divided among sampled stacks. ${width}`
                                     : "Exact totals by caller, site and type.";
        if (this.leftOut)
            note += ` The JVM's own ${spellAmount(measure, amountOf(this.leftOut, measure))} is left out.`;
        if (selection.search.test) {
            const {total} = selection.of(table), found = amountOf(total, measure);
            note = data.diff ? `Matches: ${describeSelectedChange(measure)}`
                             : `Matches: ${spellAmount(measure, found)}, ${spellShare(found / amountOf(table.total, measure) || 0)}`;
        }
        byId("flame-cursor").textContent = "Click a frame to zoom. By keyboard: arrows move, Enter zooms in, Escape zooms out.";
        byId("flame-note").textContent = note;
        byId("flame-reset").disabled = this.focus === this.root;

        const kinds = ["own", "library", ...(table.rows.some(row => row.type) ? ["type"] : []),
                       ...(table.rows.some(row => row.removed) ? ["removed"] : [])];
        const changes = [[1, "Appeared"], [0.15, "Grew"], [0, "Same"], [-0.15, "Shrank"], [-1, "Went"]];
        const entry = kind => [kindColor(kind), (kind === "type" && table.type_title) || FRAME_KINDS[kind].label];
        fillLegend(byId("flame-legend"), [
            ...(data.diff ? changes.map(([relative, label]) => [changeColor(relative), label]) : kinds.map(entry)),
            ...(selection.search.test ? [entry("match")] : []),
        ]);
    }

    zoom(frame) {
        let method = frame;
        while (method && !(method.key && !method.kind))
            method = method.parent;
        this.cursor = frame;
        change({zoom: zoomTextOf(frame), inspected: method ? placeOfKey(method.key) : ""});
    }

    // What a click or Enter does.
    open(frame) {
        if (frame.runs)
            change({folded: false, zoom: ""});
        else
            this.zoom(frame);
    }

    frameAt(event) {
        const {x, y} = pointerIn(this.canvas, event), row = Math.floor(y / ROW_HEIGHT);
        return this.boxes.find(box => box.row === row && x >= box.x && x < box.x + box.width)?.frame;
    }

    describe(frame) {
        if (!frame)
            return null;
        const {table} = this.measure, shown = table.paired ? table.measures : [this.measure];
        const line = measure => {
            const now = amountOf(frame, measure), old = oldAmountOf(frame, measure), noun = inSentence(measure.title);
            const spell = value => spellInFull(measure, value), margin = marginOf(frame, measure);
            const all = amountOf(this.leftOut ? table.total : this.root, measure);
            return data.diff ? `${spell(old)} → ${spell(now)} ${noun} (${spellChange(now - old, spell)}${margin ? ` ± ${spell(margin)}` : ""})`
                             : `${spell(now)} ${noun} (${spellShare(now / all || 0)})`;
        };
        const isOwn = key => key === frame.key || (!view.lines && nameOfKey(key) === frame.key);
        const self = sumOf(table, frame.paths.filter(({row}) => isOwn(row.location) || isOwn(row.site)));
        const selfLine = `That is its total, with what it calls. Self: ${spellEstimate(self, this.measure)}`;
        return [this.labelOf(frame), ...shown.map(line), ...(frame.kind || data.diff ? [] : [selfLine]),
                ...(frame.kind === "removed" ? [FRAME_KINDS.removed.label] : []), ...(frame.runs ? ["Click to unfold."] : [])];
    }
}
