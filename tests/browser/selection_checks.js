// Checks of what a selection shows.

const textOf = id => byId(id).textContent;
const numberIn = text => Number(text.replaceAll(",", ""));

function wholeTable(id) {
    for (let more; (more = byId(id).querySelector(".more:not([hidden])"));)
        more.click();
    return tableOf(id);
}

function columnSum(id, title) {
    const column = [...byId(id).querySelectorAll("th")].findIndex(heading => heading.textContent === title);
    return wholeTable(id).reduce((sum, row) => sum + numberIn(row[column]), 0);
}

Object.assign(checks, {
    // `given.selections` holds what `jtally report` gives for each: a grouping, a name in it, bytes and objects.
    clicksAgreeWithTheCommands() {
        expect(given.selections.length, 5);
        for (const {grouping, name, bytes, objects} of given.selections) {
            press("grouping", grouping);
            wholeTable("totals-table");
            press("totals-table", name);
            expect(textOf("filters").endsWith(`: ${name}`), true);
            expect(textOf("selected").startsWith(`Selected: ${spellBytes(bytes)}, `), true);
            expect(textOf("selected"), /of all \(exact\)/);
            expect(tableOf("totals-table").map(row => [row[0], row.at(-1)]), [[name, "100.0%"]]);
            expect(pointAtFrame("mousemove", 0.5, 0).slice(1),
                   [`${spellCount(bytes)} bytes (100.0%)`, `${spellCount(objects)} objects (100.0%)`]);
            press("grouping", "Types");
            expect([columnSum("totals-table", "Bytes"), columnSum("totals-table", "Objects")], [bytes, objects]);
            if (grouping !== "Processes")
                expect([columnSum("range-table", "Bytes"), columnSum("range-table", "Objects")], [bytes, objects]);
            byId("filters").firstChild.click();
            expect(byId("selection").hidden, true);
        }
    },

    // `given.total` is the sum of the collapsed stacks that hold `given.caller`.
    aSearchForACallerAgreesWithTheCommands() {
        type("search", `/^${given.caller}$/`);
        expect(columnSum("totals-table", "Bytes"), given.total);
        expect(textOf("flame-note").startsWith(`Matches: ${spellBytes(given.total)}`), true);
        type("search", "");
        press("grouping", "Methods");
        expect(numberIn(wholeTable("totals-table").find(row => row[0] === given.caller)[2]), given.total);
    },

    oneSelectionAppliesToEveryPart() {
        type("search", "Main.rare");
        expect(textOf("selected"), "Selected: 14.3 MiB, 15.0% of all, in total with what it calls (estimated); self 0 B. ");
        expect(tableOf("totals-table"), [["app.Main.large:10", "15,000,000", "250", "100.0%"]]);
        expect(tableOf("range-table"), [["app.Main.large:10", "worker", "15,000,000", "250", "100.0%"]]);
        expect(textOf("range-meaning"), /^Self in the whole run, estimated/);
        expect([...document.querySelectorAll(".finding .name")].every(name => name.textContent === "app.Main.large:10"), true);
        expect(textOf("lead-note"), /figures are of the whole profile/);
        type("search", "/(/");
        expect([byId("selection").hidden, textOf("search-problem").startsWith("The search is ignored.")], [false, true]);
        expect(tableOf("totals-table").length, 2);
    },

    aBadRangeShowsNoFigures() {
        for (const [from, to, message] of [["3", "1", /end after it starts/], ["1", "1", /end after/], ["7", "9", /outside the run/]]) {
            type("range-from", from);
            type("range-to", to);
            expect(textOf("range-summary"), message);
            expect(tableOf("range-table"), []);
        }
        type("range-from", "2.03");
        type("range-to", "2.032");
        expect(textOf("range-summary"), /in 2.00 ms\. Pauses: 1, 2.00 ms within the range/);
    },

    callersAndCallees() {
        expect(textOf("inspected"), "app.Main.large");
        expect(tableOf("callers-table"), [["app.Main.often:2", "45,000,000", "75.0%"], ["app.Main.rare:3", "15,000,000", "25.0%"]]);
        press("callers-table", "app.Main.rare:3");
        expect(textOf("neighbours-note"), /^Self 0 B; total with what it calls 14.3 MiB/);
        expect([tableOf("callers-table")[0][0], tableOf("callees-table")[0][0]], ["app.Main.main:1", "app.Main.large"]);
        byId("flame-bottom-up").click();
        expect([1, 2, 3, 4].map(row => pointAtFrame("mousemove", 0.1, row)[0]),
               ["byte[]", "app.Main.large:10", "app.Main.often:2", "app.Main.main:1"]);
    },

    // `given.changes` holds the location, type and change in bytes of each row of `jtally diff`.
    aDiffAgreesWithTheCommand() {
        const listed = () => wholeTable("totals-table").map(row => [row[0], row[1], numberIn(row[4])]);
        expect(listed(), given.changes);
        press("changes", "Shrank");
        expect(listed()[0], given.changes.find(([, , bytes]) => bytes < 0));
        press("changes", "All");
        type("search", "byte[]");
        expect(textOf("flame-note"), "Matches: -9.54 MiB, from 57.2 MiB to 47.7 MiB");
        expect(textOf("subject"), "old.json → new.json");
        expect(textOf("facts"), /Old: commandapp.Main.*New: commandapp.Main --new/);
        expect(document.querySelector(".caution").textContent, "Filter: --location Main");
    },

    aMergeOfTotalsListsItsProcesses() {
        press("grouping", "Processes");
        expect(tableOf("totals-table"), ["a.json", "b.json"].map(name => [name, "100,000,000", "1,000,000", "50.0%"]));
        expect(textOf("facts"), /Merged fileb.json: b.jsonMerged commandb.json: app.Main --other/);
    },

    sourceIsTextWithFiguresInTheMargin() {
        const lines = tableOf("source-lines");
        expect([textOf("source-note"), lines.length], [given.path, 23]);
        expect(lines.find(row => row.at(-2) === "10"), ["57.2 MiB", "57.2 MiB", "10", "    \x3c/script>\x3cimg src=x> é"]);
        expect(document.querySelector("#source-lines .chosen .line").textContent, "10");
        press("totals-table", "app.Main.small:20");
        expect(document.querySelector("#source-lines .chosen").textContent, "38.1 MiB38.1 MiB20line 20");
        expect(document.querySelectorAll("img").length, 0);
    },

    whatWasNotRecordedNamesItsOption() {
        expect(textOf("missing"), /\+threads.*\+live.*cpu=10ms.*operation=.*--source/);
        expect(textOf("missing").includes("timeline="), false);
    },

    // For the profile that html_test.sh gives a level, an estimate and an operation.
    everyMeasureHasTheSameControls() {
        expect(tableOf("totals-table")[0].slice(-1), ["3.00 MiB ± 1.00 KiB"]);
        press("measure", "Held bytes");
        expect(tableOf("totals-table").map(row => row.slice(0, 3)),
               [["app.Main.large:10", "3.00 MiB ± 1.00 KiB", "75.0%"], ["app.Main.small:20", "1.00 MiB", "25.0%"]]);
        expect(textOf("range-summary"), /^4.00 MiB at 4.000 s, the last reading/);
        type("range-to", "3");
        expect(textOf("range-summary"), /^2.00 MiB at 2.000 s/);
        press("totals-table", "app.Main.small:20");
        expect(textOf("selected"), /^Selected: 1.00 MiB, 25.0% of all \(estimated\)/);
        byId("filters").firstChild.click();
        type("other-measures", "waited");
        expect(pointAtFrame("mousemove", 0.1, 1).slice(0, 2), ["app.Main.small:20", "3.00 ms time waited (75.0%)"]);
        expect(textOf("range-summary"), "The timeline holds no time waited.");

        press("measure", "Bytes");
        expect(tableOf("operations-table"), [["app.Main.often", "1,000", "45,000", "40,000", "50,000", "50,000"]]);
        type("per", "app.Main.often");
        expect([textOf("selected"), tableOf("totals-table")[0][4]], ["Per call of app.Main.often: 97.7 KiB.", "58.6 KiB"]);
    },
});

// For fixtures/profiles/known.coz.
Object.assign(checks, {
    curvesAreDrawn() {
        const cards = [...byId("curve-cards").children];
        expect(cards.map(card => card.querySelector("h3 span").textContent.split(" ")[0]),
               ["+30.0%", "+10.0%", "0.0%", "-10.0%"]);
        expect(cards[3].textContent, /would SLOW the program/);
        const canvas = cards[0].querySelector("canvas");
        const {data: pixels} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const isDot = at => pixels[at + 3] === 255 && pixels[at + 2] > pixels[at] + 100;
        expect(pixels.some((_, at) => at % 4 === 0 && isDot(at)), true);
        type("search", "Main:30");
        expect(byId("curve-cards").children.length, 1);
    },

    curvesFollowTheSelection() {
        press("totals-table", "app.Main.small:20");
        expect([...document.querySelectorAll("#curve-cards .name")].map(name => name.textContent), ["app.Main.small:20"]);
    },
});
