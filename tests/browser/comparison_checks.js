// Checks of the pages of diffs and merges, against what the commands say of the same profiles.

const figuresAtTop = () => Object.fromEntries([...byId("figures").children].map(pair => [...pair.children].map(part => part.textContent)));

Object.assign(checks, {
    // In the new profile, 10,000,000 bytes of app.Main.large went, and its line moved from 10 to 15.
    aDiffFindsLinesAndCallers() {
        type("search", "Main.large:10");
        expect(textOf("selected"), "Selected: -57.2 MiB, from 57.2 MiB to 0 B. ");
        type("search", "Main.rare");
        expect(textOf("selected"), "Selected: -2.38 MiB, from 14.3 MiB to 11.9 MiB (estimated). ");
        expect(tableOf("totals-table").map(row => row.slice(0, 5)), [["app.Main.large", "byte[]", "15,000,000", "12,500,000", "-2,500,000"]]);
    },

    // app.Main.small grew by one object of 40 bytes, which is under --min.
    aHiddenChangeKeepsItsOldTotal() {
        expect([tableOf("totals-table").length, textOf("totals-meaning").endsWith("--min hides 1 smaller changes.")], [1, true]);
        expect(pointAtFrame("mousemove", 0.5, 0)[1], `${spellCount(given.old)} → ${spellCount(given.new)} bytes (-9,999,960)`);
        expect(pointAtFrame("mousemove", 0.99, 1)[1], "40,000,000 → 40,000,040 bytes (+40)");
    },

    captionsFollowTheSwitches() {
        byId("flame-changes").click();
        expect(textOf("flame-note"), /as wide as the changes/);
        expect(flame.root.width, 10000040);
        press("changes", "Shrank");
        expect(textOf("totals-meaning"), /^Only savings are listed, the largest first\. /);
        press("totals-table", "Location");
        expect(textOf("totals-meaning"), /^Only savings are listed\. These/);
    },

    // The totals are divided by 100,000.
    smallChangesAndMarginsShow() {
        type("search", "Main.small");
        expect(textOf("selected"), /^Selected: \+0.00040 B, from 400 B to 400 B/);
        expect(tableOf("totals-table")[0].slice(4, 6), ["+0.00040", "+0.000010"]);
        change({search: "", measure: "held"});
        for (const grouping of ["Detail", "Locations"]) {
            press("grouping", grouping);
            expect(tableOf("totals-table")[0].join("|"), /\+0.0010 ± 0.014\|.*within the margin of error$/);
        }
    },

    // `given.process` ran for half as long as the other, and had a quarter of its calls.
    oneProcessHasItsOwnFigures() {
        change({per: "app.Main.often", grouping: "Processes"});
        expect(tableOf("totals-table").map(row => row[4]), ["97.7 KiB", "391 KiB"]);
        for (const choice of [{process: given.process}, {process: "", search: given.process}]) {
            change(choice);
            expect(textOf("selected").endsWith(`: ${spellBytes(given.perCall)}.`), true);
            const {Bytes, Duration, "Mean rate": rate} = figuresAtTop();
            expect([Bytes, Duration, rate], ["95.4 MiB", "2.00 s", "47.7 MiB/s"]);
            expect([textOf("range-summary"), tableOf("range-table"), byId("timeline-canvas").hidden],
                   ["This timeline adds up all processes. For one alone, open its own profile: b.json", [], true]);
        }
        press("measure", "Held bytes");
        expect(textOf("range-summary"), "4.00 MiB at 4.000 s, the last reading in this range.");
    },
});
