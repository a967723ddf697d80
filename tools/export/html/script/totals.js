// The tables of exact totals.

const ROW_KEYS = {
    Location: row => placeKey(row.location, row.locationLine),
    Type: row => row.type,
    Site: row => placeKey(row.site, row.siteLine),
    Via: row => row.via,
    Thread: row => row.thread,
    Process: row => row.process,
};

const GROUPINGS = {
    Locations: ["Location"],
    Types: ["Type"],
    ...(data.diff ? {} : {Sites: ["Site"]}),
    Threads: ["Thread"],
    Processes: ["Process"],
    Detail: ["Location", "Type", ...(data.diff ? [] : ["Via", "Site"])],
};

function changeColumn(measure) {
    const difference = item => item[measure] - item[OLD[measure]];
    const cell = item => element("td", {className: `number ${["shrank", "", "grew"][Math.sign(difference(item)) + 1]}`},
                                 spellChange(difference(item), spellCount));
    return {title: `Change in ${measure}`, value: item => Math.abs(difference(item)), numeric: true, cell};
}

class TotalsTables {
    constructor() {
        this.table = new SortableTable(byId("totals-table"), 25);
        // Changes at one location can cancel out, so a diff opens on the detail.
        this.grouping = data.diff ? "Detail" : "Locations";
        for (const [grouping, keys] of Object.entries(GROUPINGS)) {
            const choose = () => {
                this.grouping = grouping;
                this.draw();
            };
            if (grouping === this.grouping || rows.some(ROW_KEYS[keys[0]]))
                byId("grouping").append(element("button", {value: grouping, onclick: choose}, grouping));
        }
        onChange(choices => ("measure" in choices || "search" in choices) && this.draw());
    }

    groups() {
        const keys = GROUPINGS[this.grouping].map(title => ROW_KEYS[title]);
        const groups = new Map();
        for (const row of view.search ? rows.filter(rowMatches) : rows) {
            const key = keys.length === 1 ? keys[0](row) : keys.map(keyOf => keyOf(row)).join();
            if (!groups.has(key))
                groups.set(key, noTotals({row, removed: 0}));
            addTotals(groups.get(key), row).removed += row.removed ? row[view.measure] : 0;
        }
        return [...groups.values()];
    }

    draw() {
        const {measure} = view;
        const columns = GROUPINGS[this.grouping].map(title => nameColumn(title, ({row}) => placeOfKey(ROW_KEYS[title](row))));
        let groups = this.groups();
        if (data.diff) {
            groups = groups.filter(group => group.bytes !== group.oldBytes || group.objects !== group.oldObjects);
            columns.push(numberColumn(`Old ${measure}`, group => group[OLD[measure]]),
                         numberColumn(`New ${measure}`, group => group[measure]), ...data.measures.map(changeColumn));
        } else {
            if (groups.some(group => group.removed))
                columns.push(numberColumn("Removed by the JIT", group => group.removed / group[measure] || 0,
                                          share => share ? spellShare(share) : ""));
            columns.push(...totalsColumns(grandTotals));
        }
        this.table.show(columns, groups, data.diff ? `Change in ${measure}` : MEASURE_TITLES[measure]);
        pressChoice(byId("grouping"), this.grouping);
        byId("totals-note").textContent = `${spellCount(groups.length)} ${data.diff ? "changed " : ""}` +
                                          `row${groups.length === 1 ? "" : "s"}${view.search ? " in the search" : ""}`;
    }
}
