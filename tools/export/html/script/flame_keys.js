// Works the flame graph from the keyboard: the arrows move a cursor, Enter zooms in and Escape zooms out.

/** @typedef {{frame: any, row: number, x: number, width: number}} FlameBox */

/**
 * The box that a key moves to, if there is one.
 * @param {FlameBox[]} boxes
 * @param {FlameBox} from
 * @param {string} key
 */
function neighbouringBox(boxes, from, key) {
    /** @type {(row: number) => FlameBox[]} */
    const inRow = row => boxes.filter(box => box.row === row).sort((a, b) => a.x - b.x);
    /** @type {(outer: FlameBox, inner: FlameBox) => boolean} */
    const holds = (outer, inner) => outer.x <= inner.x + inner.width / 2 && inner.x + inner.width / 2 < outer.x + outer.width;
    switch (key) {
    case "ArrowUp":
        return inRow(from.row - 1).find(box => holds(box, from));
    case "ArrowDown":
        return inRow(from.row + 1).find(box => holds(from, box));
    case "ArrowLeft":
        return inRow(from.row).filter(box => box.x < from.x).at(-1);
    case "ArrowRight":
        return inRow(from.row).find(box => box.x > from.x);
    default:
        return undefined;
    }
}

/**
 * @param {FlameGraph} graph
 * @param {KeyboardEvent} event
 */
function handleFlameKey(graph, event) {
    const cursor = graph.cursorBox();
    if (event.altKey || event.ctrlKey || event.metaKey)
        return;
    if (event.key === "Enter" || event.key === " ")
        graph.open(cursor.frame);
    else if (event.key === "Escape")
        graph.zoom(graph.focus.parent ?? graph.root);
    else if (event.key === "Home")
        graph.zoom(graph.root);
    else if (event.key.startsWith("Arrow"))
        graph.moveCursor(neighbouringBox(graph.boxes ?? [], cursor, event.key) ?? cursor);
    else
        return;
    event.preventDefault();
}
