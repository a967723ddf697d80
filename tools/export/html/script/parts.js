// Moves between the parts of the page, and keeps the header from covering whatever has the focus.

const pageHeader = /** @type {HTMLElement} */ (document.querySelector("header"));

/** @returns {HTMLElement[]} */
const visibleParts = () => [...document.querySelectorAll("section")].filter(part => !part.hidden);

// A selection makes the header taller.
function measureHeader() {
    document.documentElement.style.scrollPaddingTop = `${pageHeader.offsetHeight + 8}px`;
}

function goToPart(/** @type {HTMLElement} */ part) {
    measureHeader();
    part.scrollIntoView({block: "start"});
    part.querySelector("h2")?.focus({preventScroll: true});
}

/** Scrolls as little as will show what lies between two heights of the window. */
function uncover(/** @type {number} */ top, /** @type {number} */ bottom) {
    const above = top - pageHeader.offsetHeight - 8;
    scrollBy(0, Math.min(above, Math.max(0, bottom + 8 - innerHeight)));
}

// Only for the keyboard: the page must not move under a pointer that is pressing something.
function uncoverFocus() {
    const focused = document.activeElement;
    if (focused?.closest("main") && focused.matches(":focus-visible:not(canvas)")) {
        const {top, bottom} = focused.getBoundingClientRect();
        uncover(top, bottom);
    }
}

/** From the part that has the focus if that is in sight, or else from the one at the top of the window. */
function stepToPart(/** @type {number} */ step) {
    const parts = visibleParts();
    const inSight = parts.filter(part => {
        const {top, bottom} = part.getBoundingClientRect();
        return bottom > pageHeader.offsetHeight && top < innerHeight;
    });
    const from = inSight.find(part => part.contains(document.activeElement));
    const next = from ? parts[parts.indexOf(from) + step] : inSight[0];
    if (next)
        goToPart(next);
}

function listParts() {
    byId("parts").replaceChildren(...visibleParts().filter(part => part.dataset.short !== "").map(part => element(
        "button", {className: "link", onclick: () => goToPart(part)}, part.dataset.short ?? part.querySelector("h2")?.textContent)));
}

function connectParts() {
    /** @type {Record<string, () => void>} */
    const actions = {n: () => stepToPart(1), p: () => stepToPart(-1), "/": () => byId("search").focus()};
    addEventListener("keydown", event => {
        const typing = event.target instanceof Element && event.target.matches("select, input:not([type=checkbox])");
        if (!typing && !event.altKey && !event.ctrlKey && !event.metaKey && Object.hasOwn(actions, event.key)) {
            event.preventDefault();
            actions[event.key]();
        }
    });
    addEventListener("focusin", uncoverFocus);
    new ResizeObserver(measureHeader).observe(pageHeader);
    onChange(CHOICES, listParts);
    onChange(SELECTION_CHOICES, uncoverFocus);
}
