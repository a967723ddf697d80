// The tables of totals, within the selection.

const COLUMN_FIELDS = {Location: "location", Type: "type", Site: "site", Via: "via", Thread: "thread", Process: "process"};

const GROUPINGS = {
    Locations: ["Location"],
    ...(data.diff ? {} : {Methods: []}),
    Types: ["Type"],
    ...(data.diff ? {} : {Sites: ["Site"]}),
    Threads: ["Thread"],
    Processes: ["Process"],
    Detail: ["Location", "Type", ...(data.diff ? [] : ["Via", "Site"])],
};

const CHANGE_TESTS = {all: () => true, grew: change => change > 0, shrank: change => change < 0};

class TotalsTables {
    constructor() {
        this.table = new SortableTable(byId("totals-table"), 25, "totalsOrder");
        byId("changes").hidden = !data.diff;
        for (const button of byId("changes").children)
            button.onclick = () => change({changes: button.value, totalsOrder: ""});
        onChange([...SELECTION_CHOICES, "per", "grouping", "changes", "totalsOrder"], () => this.draw());
    }

    groupsOf(table, fields, paths = selection.of(table).paths) {
        return groupPaths(table, paths, ({row}) => [fields.length === 1 ? row[fields[0]] : fields.map(field => row[field]).join()]);
    }

    // Each method with what is charged to it, and with all that it calls as well.
    listMethods(measure) {
        const {table} = measure, {paths, total} = selection.of(table);
        const selves = groupPaths(table, paths, path => methodsOf(ownPlacesOf(path)));
        const groups = [...groupPaths(table, paths, path => methodsOf(allPlacesOf(path))).values()];
        const self = measureColumn(measure, ({key}) => selves.get(key), measure.sampled ? "Self (estimated)" : "Self");
        const all = measureColumn(measure, group => group, table.divided || measure.sampled ? "Total (estimated)" : "Total");
        return {
            groups: groups.filter(group => amountOf(group, measure)),
            columns: [...nameColumns([["Method", "method", ({key}) => names[key]]]), self, all, shareColumn(total)],
            usual: all.value,
            meaning: "Self is what is charged to the method. Total adds the methods that it calls.",
        };
    }

    // A merge may keep only the totals of each process.
    listProcessTotals(measure) {
        const columns = [textColumn("Process", ({name}) => spellName(name)), ...totalsColumns(measure.table.total)];
        return {
            groups: allProcesses,
            columns,
            usual: columns.find(column => column.title === titleOf(measure)).value,
            meaning: "This merge kept only the whole of each process, so no filter or search applies here.",
        };
    }

    listChanges(measure, columns, groups) {
        const shown = measure.table.paired ? measure.table.measures : [measure];
        const spell = value => spellInFull(measure, value), noun = inSentence(measure.title);
        const wanted = CHANGE_TESTS[view.changes] ?? CHANGE_TESTS.all;
        const direction = group => changeOf(group, measure) || shown.map(each => changeOf(group, each)).find(Boolean);
        const changed = groups.filter(group => direction(group) && wanted(direction(group)));
        const minimum = measure.name === data.measure ? data.diff.minimum : 0;
        const listed = changed.filter(group => Math.abs(changeOf(group, measure)) >= minimum);
        const doubt = group => !marginOf(group, measure)                                     ? ""
                               : Math.abs(changeOf(group, measure)) < marginOf(group, measure) ? "within the margin of error"
                                                                                               : "estimated";
        const first = {grew: "Only growth is listed, the largest first. ", shrank: "Only savings are listed, the largest first. "};
        const order = first[view.changes] ?? "The largest change comes first. ";
        const sureness = !selection.isEstimate(measure) ? "These figures are exact."
                         : measure.sampled || !listed.some(doubt) ? "These figures are estimated."
                                                                  : "Some of these figures are estimated.";
        return {
            groups: listed,
            columns: [...columns, numberColumn(`Old ${noun}`, group => oldAmountOf(group, measure), spell),
                      numberColumn(`New ${noun}`, group => amountOf(group, measure), spell), ...shown.map(changeColumn),
                      ...(this.grouping === "Detail" ? [textColumn("Lines", ({row}) => row.detail)] : []),
                      ...(listed.some(doubt) ? [textColumn("Note", doubt)] : [])],
            usual: group => Math.abs(changeOf(group, measure)),
            meaning: (view.totalsOrder ? order.replace(/, the largest first|The largest change comes first. /, "") : order) + sureness +
                     (listed.length < changed.length ? ` --min hides ${spellCount(changed.length - listed.length)} smaller changes.` : ""),
        };
    }

    listRows(measure) {
        const {table} = measure, hasNames = title => table.rows.some(row => row[COLUMN_FIELDS[title]]);
        const titles = GROUPINGS[this.grouping].filter((title, at) => !at || hasNames(title)), fields = titles.map(title => COLUMN_FIELDS[title]);
        const columns = nameColumns(titles.map((title, at) => [(title === "Type" && table.type_title) || title, fields[at],
                                                               ({row}) => placeOfKey(row[fields[at]])]));
        const groups = [...this.groupsOf(table, fields).values()];
        if (data.diff)
            return this.listChanges(measure, columns, groups);

        const {paths, total} = selection.of(table), calls = callsThatDivide(measure);
        const removed = this.groupsOf(table, fields, paths.filter(path => path.row.removed));
        const removedShare = group => (removed.get(group.key)?.figures[measure.index] ?? 0) / amountOf(group, measure) || 0;
        if (removed.size)
            columns.push(numberColumn("Removed by the JIT", removedShare, share => share ? spellShare(share) : ""));
        columns.push(...totalsColumns(total));
        const callsOf = ({row}) => ["process", "thread"].includes(fields[0]) ? callsThatDivide(measure, {[fields[0]]: names[row[fields[0]]]}) : calls;
        if (calls)
            columns.push(numberColumn("Per call", group => callsOf(group) && amountOf(group, measure) / callsOf(group),
                                      value => value ? spellQuantity(measure, value) : ""));
        // A line's bytes, survival and time stand side by side.
        for (const other of this.grouping === "Locations" ? measuresBeside(measure) : []) {
            const beside = this.groupsOf(other.table, fields);
            if (groups.some(({key}) => beside.has(key)))
                columns.push(measureColumn(other, ({key}) => beside.get(key)));
        }
        const dividesLines = fields.some(field => field === "type" || field === "site") && holdsLineParts(total, table);
        const isMarked = !measure.sampled && groups.some(group => marginOf(group, measure)) &&
                         (!selection.narrows || !selection.isEstimate(measure));
        const sureness = dividesLines ? "partly estimated" : isMarked ? "exact unless it has a margin"
                         : selection.isEstimate(measure) ? "estimated" : "exact";
        const last = ({row}) => fields[0] === "location" && isJvmWork(row.location, measure);
        return {
            groups: groups.filter(group => amountOf(group, measure)),
            columns,
            last,
            usual: columns.find(column => column.title === titleOf(measure)).value,
            meaning: `Each row's own ${inSentence(measure.title)} (self), ` +
                     `${sureness}. Shares are of ` +
                     `${selection.narrows ? "the selection" : "the whole profile"}.` +
                     (!view.totalsOrder && groups.some(last) ? " The JVM's own work comes last." : ""),
        };
    }

    draw() {
        const measure = chosenMeasure();
        const hasRows = grouping => GROUPINGS[grouping].slice(0, 1).every(title => measure.table.rows.some(row => row[COLUMN_FIELDS[title]]));
        const processTotals = !hasRows("Processes") && measure.table.name === data.table_of_processes && allProcesses.length > 0;
        const offered = Object.keys(GROUPINGS).filter(
            grouping => grouping === VIEW_DEFAULTS.grouping || hasRows(grouping) || (grouping === "Processes" && processTotals));
        this.grouping = offered.includes(view.grouping) ? view.grouping : VIEW_DEFAULTS.grouping;
        const labelOf = grouping => grouping === "Types" && measure.table.type_title ? `${measure.table.type_title}s` : grouping;
        byId("grouping").replaceChildren(...offered.map(
            grouping => element("button", {value: grouping, onclick: () => change({grouping, totalsOrder: ""})}, labelOf(grouping))));
        pressChoice(byId("grouping"), this.grouping);
        pressChoice(byId("changes"), view.changes);

        const {groups, columns, usual, meaning, last} =
            this.grouping === "Methods"                      ? this.listMethods(measure)
            : this.grouping === "Processes" && processTotals ? this.listProcessTotals(measure)
                                                             : this.listRows(measure);
        this.table.show(columns, groups, usual, last);
        byId("totals-meaning").textContent = meaning;
        byId("totals-note").textContent =
            `${spellCount(groups.length)} ${data.diff ? "changed " : ""}row${groups.length === 1 ? "" : "s"}`;
    }
}
