// Small parts that the sections share. Names from the profile reach the page only as text nodes.

function byId(id) {
    return document.getElementById(id);
}

function element(tag, properties, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
}

function themeValue(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

// Sizes a canvas to its place in the page, and returns its cleared context in CSS pixels.
function prepareCanvas(canvas, height) {
    const scale = Math.min(devicePixelRatio, 16000 / height); // browsers refuse a taller bitmap
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * scale;
    canvas.height = height * scale;
    const context = canvas.getContext("2d");
    context.scale(scale, scale);
    context.font = `11.5px ${themeValue("sans")}`;
    context.textBaseline = "middle";
    return context;
}

function pointerIn(canvas, event) {
    const box = canvas.getBoundingClientRect();
    return {x: event.clientX - box.left, y: event.clientY - box.top};
}

function showTip(event, lines) {
    const tip = byId("tip");
    tip.hidden = !lines;
    if (!lines)
        return;
    tip.replaceChildren(...lines.map(line => element("div", {}, line)));
    tip.style.left = "0";
    const below = event.clientY + 18 + tip.offsetHeight < innerHeight;
    tip.style.top = `${below ? event.clientY + 18 : event.clientY - 10 - tip.offsetHeight}px`;
    tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
}

function fillLegend(list, entries) {
    list.replaceChildren(...entries.map(([color, label]) =>
        element("li", {title: label}, element("i", {style: `background: ${color}`}), withoutPackage(label))));
}

function pressChoice(group, value) {
    for (const button of group.children)
        button.setAttribute("aria-pressed", button.value === value);
}

// Sorts all of its items and draws a page of them, so that its size does not slow the browser.
class SortableTable {
    // `choice` is the part of the view that holds this table's order.
    constructor(container, pageSize, choice) {
        Object.assign(this, {container, pageSize, choice});
        onChange([choice], () => this.items && this.sort());
        onChange(["theme"], () => this.fit());
    }

    // Where the columns do not fit side by side, the headings wrap, and then each row's figures go under its names.
    fit() {
        const {classList, style} = this.container;
        classList.remove("tight", "stacked");
        style.setProperty("--names", this.columns?.filter(column => column.named).length || 1);
        for (const remedy of ["tight", "stacked"])
            classList.toggle(remedy, this.container.scrollWidth > this.container.clientWidth);
    }

    // Until the reader chooses a column, the items with the most of `usualValue` come first, and those that are
    // `usuallyLast` after all the others.
    show(columns, items, usualValue, usuallyLast = undefined) {
        Object.assign(this, {columns, items, usualValue, usuallyLast});
        this.sort();
    }

    sort() {
        const order = view[this.choice], chosen = this.columns.find(column => column.title === order.slice(1));
        const value = chosen?.value ?? this.usualValue;
        this.sortedBy = this.columns.find(column => column.value === value);
        this.descending = !chosen || order[0] === "-";
        const sign = this.descending ? -1 : 1;
        this.sorted = this.items.map(item => ({item, key: value(item), last: Boolean(!chosen && this.usuallyLast?.(item))}))
                          .sort((a, b) => a.last - b.last || (a.key < b.key ? -sign : a.key > b.key ? sign : 0));
        this.shown = this.pageSize;
        this.draw();
    }

    heading(column) {
        const chosen = column === this.sortedBy;
        const descending = chosen ? !this.descending : Boolean(column.numeric);
        const sort = () => change({[this.choice]: (descending ? "-" : "+") + column.title});
        const heading = element("th", {className: column.numeric ? "number" : column.named ? "name" : ""},
                                element("button", {className: "link", onclick: sort}, column.title));
        if (chosen)
            heading.setAttribute("aria-sort", this.descending ? "descending" : "ascending");
        return heading;
    }

    draw() {
        const body = element("tbody");
        for (const {item} of this.sorted.slice(0, this.shown))
            body.append(element("tr", {}, ...this.columns.map(column => column.cell(item))));
        const head = element("thead", {}, element("tr", {}, ...this.columns.map(column => this.heading(column))));
        const showMore = () => {
            const first = this.shown;
            this.shown += Math.min(2 * this.shown, 500);
            keepingFocus(() => this.draw());
            this.container.querySelectorAll("tbody tr")[first].querySelector("button")?.focus();
        };
        const left = this.sorted.length - this.shown;
        this.container.replaceChildren(
            element("table", {}, head, body),
            element("button", {className: "more", hidden: left <= 0, onclick: showMore},
                    `Show more (${spellCount(left)} left)`));
        this.fit();
    }
}
