// Says what this page would also show, and which option adds it.

function showNotRecorded() {
    const allocation = measures.find(({name}) => name === "bytes" || name === "objects")?.table;
    /** @type {(name: string) => boolean} */
    const hasMeasure = name => measures.some(measure => measure.name === name);
    /** @type {[boolean, string, string][]} */
    const parts = [
        [Boolean(allocation), "Allocation", "Record without -allocations."],
        [!allocation || allocation.divided, "Whole stacks", "Record with stacks=512k, on JDK 11 or later."],
        [Boolean(data.timeline), "Timeline", "Record with timeline=10ms. A filter on the command line leaves it out."],
        [tables.some(table => table.rows.some(row => row.thread)), "Totals by thread", "Record with +threads."],
        [hasMeasure("live"), "What survives", "Record with +live."],
        [hasMeasure("cpu"), "CPU time", "Record with cpu=10ms."],
        [hasMeasure("waiting"), "Waiting", "Record with wall=10ms."],
        [hasMeasure("offheap"), "Memory outside the heap", "Record with +offheap."],
        [Boolean(data.operations?.length), "Bytes per request", "Record with operation=com.acme.Shop.doGet."],
        [Boolean(data.causal), "What a faster line would gain", "Run jtally causal, and add --causal FILE to jtally report."],
        [Boolean(data.sources), "Source", "Make the page with jtally report --source DIR."],
    ];
    const missing = parts.filter(([present]) => !present);
    byId("not-recorded").hidden = !missing.length;
    for (const [, title, remedy] of missing)
        byId("missing").append(element("dt", {}, title), element("dd", {}, remedy));
}
