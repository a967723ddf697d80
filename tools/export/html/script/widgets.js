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

function searchLink(name) {
    const search = () => {
        byId("search").value = name;
        byId("search").dispatchEvent(new Event("change"));
    };
    const cut = Math.max(0, name.lastIndexOf(".")); // where a long name may wrap
    return element("button", {className: "link", title: "Search for this", onclick: search},
                   element("code", {}, name.slice(0, cut), element("wbr"), name.slice(cut)));
}

function nameColumn(title, value) {
    return {title, value, cell: item => element("td", {}, value(item) && searchLink(value(item)))};
}

function numberColumn(title, value, spell = spellCount) {
    return {title, value, numeric: true, cell: item => element("td", {className: "number"}, spell(value(item)))};
}

function shareColumn(total) {
    const value = item => item[view.measure] / total[view.measure] || 0;
    const cell = item =>
        element("td", {className: "number share", style: `--share: ${value(item) * 100}%`}, spellShare(value(item)));
    return {title: "Share", value, numeric: true, cell};
}

const MEASURE_TITLES = {bytes: "Bytes", objects: "Objects"};

function totalsColumns(total) {
    return [...data.measures.map(measure => numberColumn(MEASURE_TITLES[measure], item => item[measure])),
            shareColumn(total)];
}

// Sorts all of its items and draws a page of them, so that its size does not slow the browser.
class SortableTable {
    constructor(container, pageSize) {
        Object.assign(this, {container, pageSize, sortedBy: null, descending: true});
    }

    // The reader's choice of order outlasts new items, until the usual order itself changes.
    show(columns, items, usualOrder) {
        if (usualOrder !== this.usualOrder || !columns.some(column => column.title === this.sortedBy))
            Object.assign(this, {sortedBy: usualOrder, descending: true});
        Object.assign(this, {columns, items, usualOrder});
        this.sort();
    }

    sort() {
        const {value} = this.columns.find(column => column.title === this.sortedBy);
        const sign = this.descending ? -1 : 1;
        this.sorted = this.items.map(item => ({item, key: value(item)}))
                          .sort((a, b) => a.key < b.key ? -sign : a.key > b.key ? sign : 0);
        this.shown = this.pageSize;
        this.draw();
    }

    heading(column) {
        const chosen = column.title === this.sortedBy;
        const sort = () => {
            this.descending = chosen ? !this.descending : Boolean(column.numeric);
            this.sortedBy = column.title;
            this.sort();
            this.container.querySelector("[aria-sort] button").focus({preventScroll: true});
        };
        const heading = element("th", {className: column.numeric ? "number" : ""},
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
            this.shown += Math.min(2 * this.shown, 500);
            this.draw();
        };
        const left = this.sorted.length - this.shown;
        this.container.replaceChildren(
            element("table", {}, head, body),
            element("button", {className: "more", hidden: left <= 0, onclick: showMore},
                    `Show more (${spellCount(left)} left)`));
    }
}
