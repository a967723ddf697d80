// Keeps the keyboard's place when the control that has it is redrawn, hidden or disabled.

/** @param {Element | null} node */
function canHoldFocus(node) {
    return node instanceof HTMLElement && node.isConnected && !node.matches(":disabled") && !node.closest("[hidden]");
}

/**
 * The focus goes to the control with the same label in the same part of the page, or else to that part's heading.
 * @param {() => void} redraw
 */
function keepingFocus(redraw) {
    const before = document.activeElement;
    const part = before?.parentElement?.closest("[id]"), section = before?.closest("section");
    redraw();
    if (!before || before === document.body || canHoldFocus(before))
        return;
    /** @type {(node: Element) => string | null} */
    const labelOf = node => node.getAttribute("aria-label") ?? node.textContent;
    const twin = [...part?.querySelectorAll("button") ?? []].find(button => labelOf(button) === labelOf(before));
    const heir = [twin, section?.querySelector("h2"), document.getElementById("search")].find(
        node => canHoldFocus(node ?? null));
    heir?.focus({preventScroll: true});
}
