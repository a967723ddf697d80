// The flame graph's zoom as text for the address: the frames from the root, in a form that outlasts a change of graph.

/**
 * @typedef {object} FlameFrame
 * @property {FlameFrame | null} parent
 * @property {number} key
 * @property {number} width
 * @property {number} [first] In a block of narrow frames: how many wider ones come before it.
 */

/** @param {FlameFrame} frame */
function zoomTextOf(frame) {
    const steps = [];
    for (let at = frame; at.parent; at = at.parent)
        steps.unshift(at.first === undefined ? at.key.toString(36) : `_${at.first}`);
    return steps.join(".");
}

/**
 * The deepest frame that the steps lead to, and how many steps that took. Where the step or the graph has no line,
 * any line of that method will do.
 * @param {FlameGraph} graph
 * @param {FlameFrame} frame
 * @param {string[]} steps
 * @returns {{frame: FlameFrame, taken: number}}
 */
function followZoom(graph, frame, steps, taken = 0) {
    let best = {frame, taken};
    if (taken === steps.length)
        return best;
    /** @type {FlameFrame[]} */
    const children = graph.childrenOf(frame);
    if (steps[taken].startsWith("_")) {
        const first = Number(steps[taken].slice(1));
        // Another selection may have made those frames wide, and then there is no such block.
        const isNarrow = children[first]?.width < frame.width / 20;
        return isNarrow ? followZoom(graph, graph.narrowBlock(frame, first), steps, taken + 1) : best;
    }
    const wanted = parseInt(steps[taken], 36), anyLine = !view.lines || !lineOfKey(wanted);
    for (const child of children) {
        if (best.taken < steps.length && (anyLine ? nameOfKey(child.key) === nameOfKey(wanted) : child.key === wanted)) {
            const reached = followZoom(graph, child, steps, taken + 1);
            best = reached.taken > best.taken ? reached : best;
        }
    }
    return best;
}
