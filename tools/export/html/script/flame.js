// The flame graph, root at the top. A frame's children are worked out only once it is wide enough to draw.

const ROW_HEIGHT = 19;
const NARROWEST = 2;     // pixels
const NARROW_PAGE = 100; // how many narrower frames a click on their block shows

const FRAME_KINDS = {
    own: {label: "Your code", hue: 27, light: [92, 73], dark: [66, 39]},
    library: {label: "Library code", hue: 210, light: [52, 81], dark: [33, 35]},
    type: {label: "Allocated type", hue: 152, light: [42, 75], dark: [38, 29]},
    removed: {label: "Removed by the JIT", hue: 60, light: [12, 82], dark: [8, 28]},
    plain: {hue: 220, light: [10, 90], dark: [12, 22]},
    match: {label: "Search match", hue: 292, light: [80, 78], dark: [55, 45]},
};

function kindColor(kind, variation = 0) {
    const [saturation, lightness] = FRAME_KINDS[kind][view.dark ? "dark" : "light"];
    return `hsl(${FRAME_KINDS[kind].hue + variation * 14}, ${saturation}%, ${lightness + variation * 5}%)`;
}

// From -1 (gone) to 1 (new). The least change is tinted enough to tell from none.
function changeColor(relative) {
    if (relative === 0)
        return kindColor("plain");
    const strength = 0.25 + 0.75 * Math.sqrt(Math.abs(relative));
    const lightness = view.dark ? 20 + 24 * strength : 94 - 26 * strength;
    return `hsl(${relative > 0 ? 4 : 212}, ${view.dark ? 58 : 85}%, ${lightness}%)`;
}

class FlameGraph {
    constructor() {
        this.canvas = byId("flame-canvas");
        this.libraryNames = new Set();
        for (const row of rows)
            this.libraryNames.add(row.via).add(row.library ? row.site : 0);

        byId("flame-changes").parentElement.hidden = !data.diff;
        for (const id of ["flame-lines", "flame-matches", "flame-changes"])
            byId(id).onchange = () => this.build();
        byId("flame-reset").onclick = () => this.zoom(this.root);
        this.canvas.onclick = event => this.zoom(this.frameAt(event) ?? this.focus);
        this.canvas.onmousemove = event => showTip(event, this.describe(this.frameAt(event)));
        this.canvas.onmouseleave = event => showTip(event, null);
        onChange(choices => {
            const reshaped = "measure" in choices || ("search" in choices && byId("flame-matches").checked);
            reshaped ? this.build() : this.draw();
        });
    }

    // A diff gives room to what went as well as to what came.
    widthOf(path) {
        const now = path[view.measure], old = path[OLD[view.measure]];
        return this.changesOnly ? Math.abs(now - old) : Math.max(now, old);
    }

    matches(path) {
        for (let i = 0; i < path.frames.length; i += 2)
            if (placeMatches(placeKey(path.frames[i], path.frames[i + 1])))
                return true;
        return rowMatches(path.row);
    }

    newFrame(parent, fields) {
        return noTotals({parent, depth: parent ? parent.depth + 1 : 0, key: 0, width: 0, paths: [], ...fields});
    }

    addPath(frame, path) {
        frame.paths.push(path);
        frame.width += this.widthOf(path);
        addTotals(frame, path);
    }

    build() {
        this.lines = byId("flame-lines").checked;
        this.changesOnly = byId("flame-changes").checked;
        const matchesOnly = view.search && byId("flame-matches").checked;
        this.root = this.newFrame(null, {label: matchesOnly ? "all matches" : "all", kind: "plain"});
        for (const path of paths)
            if (this.widthOf(path) > 0 && (!matchesOnly || this.matches(path)))
                this.addPath(this.root, path);
        this.zoom(this.root);
    }

    childrenOf(frame) {
        if (frame.children)
            return frame.children;
        const byKey = new Map(), at = 2 * frame.depth;
        for (const path of frame.paths) {
            if (at > path.frames.length)
                continue;
            const leaf = at === path.frames.length;
            const key = leaf ? path.row.type : placeKey(path.frames[at], this.lines ? path.frames[at + 1] : 0);
            const slot = leaf ? -2 * key - path.row.removed - 1 : key;
            if (!byKey.has(slot))
                byKey.set(slot, this.newFrame(frame, {key, kind: leaf && (path.row.removed ? "removed" : "type")}));
            this.addPath(byKey.get(slot), path);
        }
        return frame.children = [...byKey.values()].sort((a, b) => b.width - a.width);
    }

    // Stands for the children of `parent` from `first` on. Zooming into it shows the widest of them.
    narrowBlock(parent, first) {
        const narrow = parent.children.slice(first);
        const block = this.newFrame(parent, {
            label: `${spellCount(narrow.length)} narrower`, kind: "plain", children: narrow, narrow: true});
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
        if (view.search && (frame.narrow ? frame.children : [frame]).some(each => placeMatches(each.key)))
            return kindColor("match");
        if (data.diff) {
            const now = frame[view.measure], old = frame[OLD[view.measure]];
            return changeColor((now - old) / Math.max(now, old) || 0);
        }
        const name = frame.key % names.length;
        const library = this.libraryNames.has(name) || /^(java|javax|jdk|sun)\./.test(names[name]);
        return kindColor(frame.kind || (library ? "library" : "own"), frame.key ? name * 0.618 % 1 - 0.5 : 0);
    }

    labelOf(frame) {
        return frame.label ?? placeOfKey(frame.key);
    }

    drawLabel(context, box) {
        const room = box.width - 10;
        let label = this.labelOf(box.frame);
        if (context.measureText(label).width > room)
            label = withoutPackage(label);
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
            context.fillStyle = ink;
            if (box.width > 36)
                this.drawLabel(context, box);
        }
        this.explain();
    }

    explain() {
        let note = data.diff          ? "Each frame is as wide as its larger side."
                   : data.paths.length ? "Exact totals, divided among sampled stacks."
                                       : "Exact totals by caller, site and type.";
        note += " Click a frame to zoom.";
        if (view.search) {
            const found = paths.reduce((sum, path) => sum + (this.matches(path) ? path[view.measure] : 0), 0);
            note = `Matches: ${spellAmount(view.measure, found)}, ${spellShare(found / grandTotals[view.measure] || 0)}`;
        }
        byId("flame-note").textContent = note;
        byId("flame-reset").disabled = this.focus === this.root;

        const kinds = ["own", "library", "type", ...(rows.some(row => row.removed) ? ["removed"] : [])];
        const changes = [[1, "Appeared"], [0.15, "Grew"], [0, "Same"], [-0.15, "Shrank"], [-1, "Went"]];
        const entry = kind => [kindColor(kind), FRAME_KINDS[kind].label];
        fillLegend(byId("flame-legend"), [
            ...(data.diff ? changes.map(([relative, label]) => [changeColor(relative), label]) : kinds.map(entry)),
            ...(view.search ? [entry("match")] : []),
        ]);
    }

    zoom(frame) {
        this.focus = frame;
        this.draw();
    }

    frameAt(event) {
        const {x, y} = pointerIn(this.canvas, event), row = Math.floor(y / ROW_HEIGHT);
        return this.boxes.find(box => box.row === row && x >= box.x && x < box.x + box.width)?.frame;
    }

    describe(frame) {
        if (!frame)
            return null;
        const line = measure => {
            const now = frame[measure], old = frame[OLD[measure]];
            return data.diff ? `${spellCount(old)} → ${spellCount(now)} ${measure} (${spellChange(now - old, spellCount)})`
                             : `${spellCount(now)} ${measure} (${spellShare(now / grandTotals[measure] || 0)})`;
        };
        return [this.labelOf(frame), ...data.measures.map(line),
                ...(frame.kind === "removed" ? [FRAME_KINDS.removed.label] : [])];
    }
}
