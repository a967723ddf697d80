// The flame graph's zoom as text for the address: the frames from the root, in a form that outlasts a change of graph.

/**
 * @typedef {object} FlameFrame
 * @property {FlameFrame | null} parent
 * @property {number} key
 * @property {number} width
 * @property {string | false} [kind]
 * @property {number} [first] In a block of narrow frames: how many wider ones come before it.
 */

/** @type {(frame: FlameFrame) => string} A type that the JIT removed can stand beside the same type that it kept. */
const stepOf = frame => frame.first === undefined ? frame.key.toString(36) + (frame.kind === "removed" ? "-" : "") : `_${frame.first}`;

/** @param {FlameFrame} frame */
function zoomTextOf(frame) {
    const steps = [];
    for (let at = frame; at.parent; at = at.parent)
        steps.unshift(stepOf(at));
    return steps.join(".");
}

/**
 * The deepest frame that the steps lead to, and how many steps that took. Where the step or the graph has no line,
 * any line of that method will do, if the frame itself does not lead as far.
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
        return children[first] ? followZoom(graph, graph.narrowBlock(frame, first), steps, taken + 1) : best;
    }
    const wanted = parseInt(steps[taken], 36), anyLine = !view.lines || !lineOfKey(wanted);
    const alike = children.filter(child => anyLine && nameOfKey(child.key) === nameOfKey(wanted) && stepOf(child) !== steps[taken]);
    for (const child of [...children.filter(child => stepOf(child) === steps[taken]), ...alike]) {
        if (best.taken < steps.length) {
            const reached = followZoom(graph, child, steps, taken + 1);
            best = reached.taken > best.taken ? reached : best;
        }
    }
    return best;
}
