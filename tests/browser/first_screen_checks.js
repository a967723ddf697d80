// Checks of what a first-time reader sees, and of where each click leads.

const frameBox = label => flame.boxes.find(box => flame.labelOf(box.frame) === label);
const clickFrame = ({x, width, row}) => point("flame-canvas", "click", x + width / 2, (row + 0.5) * ROW_HEIGHT);

function isInSight(node) {
    const {top, bottom} = node.getBoundingClientRect();
    return top >= pageHeader.getBoundingClientRect().bottom && Math.min(bottom, top + 20) <= innerHeight;
}

function cardOf(title) {
    document.querySelector("#more-findings:not([hidden])")?.click();
    return [...document.querySelectorAll(".finding")].find(card => card.textContent.startsWith(title));
}

Object.assign(checks, {
    // These four are for the tutorial's service. `given.place` and `given.fix` are from `jtally findings`.
    theLargestCostLeadsWithItsFix() {
        const [name, fix] = [".name", ".fix"].map(part => byId("lead").querySelector(part));
        expect([name.textContent, fix.textContent, isInSight(fix)], [given.place, given.fix, true]);
        expect(getComputedStyle(fix).color, getComputedStyle(document.body).color);
        name.querySelector(".link").click();
        const {row, frame} = flame.cursorBox();
        expect([flame.labelOf(frame), flame.isMarked(frame.key), row <= 4, isInSight(byId("flame-canvas"))], [given.place, true, true, true]);
        expect(pointAtFrame("mousemove", 0.5, 1)[0], /\d\d library frames, folded$/);
        pointAtFrame("click", 0.5, 1);
        expect([byId("flame-folded").checked, frameBox(given.place).row > 10], [false, true]);
    },

    cpuTimeOpensOnTheProgramsLines() {
        press("measure", "CPU time");
        expect([byId("lead").querySelector(".name").textContent, textOf("inspected")].join(" "), /^com.acme\S+ com.acme/);
        expect([tableOf("totals-table")[0][0], tableOf("range-table")[0][0]].join(" "), /^(<library|com).* (<library|com)/);
        expect([frameBox("<JIT compiler>"), textOf("flame-note").endsWith(" is left out.")], [undefined, true]);
        byId("flame-jvm").click();
        expect(flame.root.width, amountOf(chosenMeasure().table.total, chosenMeasure()));
    },

    // `given.bytes` is what `jtally report` gives for that line, whose types are estimates.
    aLineIsExactAndItsTypesAreNot() {
        change({measure: "bytes", location: given.place});
        expect([tableOf("totals-table")[0][1], textOf("selected").endsWith("(exact). ")], [spellCount(given.bytes), true]);
        press("grouping", "Types");
        expect(tableOf("totals-table")[0][1], / ± /);
        byId("totals-table").querySelector("td .link").click();
        expect(textOf("selected"), / ± .*\(estimated\)/);
    },

    // `given.waited` is the sum of the collapsed stacks.
    waitingLeadsWhenCallsMostlyWait() {
        expect([view.measure, amountOf(chosenMeasure().table.total, chosenMeasure())], ["waiting", given.waited]);
        expect(textOf("lead-card"), /^Waiting.*Waits\.\w+:\d+.*A call of Waits.sleeping takes .* on average: .*sleep \d+%/);
        expect(textOf("measure"), /^(?!.*(Idle|threads|holding)).*Waiting/);
        expect(tableOf("times-table").map(row => row[0]), ["Waits.sleeping"]);
        press("grouping", "Causes");
        expect(tableOf("totals-table").some(([cause]) => cause === "sleep"), true);
    },

    noFigureIsCutOff() {
        expect(innerWidth <= 900, true);
        for (const {name: measure} of mainMeasures()) {
            for (const grouping of Object.keys(GROUPINGS)) {
                change({measure, grouping, per: allOperations[0]?.name ?? ""});
                const cut = [document.documentElement, ...document.querySelectorAll(".table, td.number, #figures")]
                    .filter(node => node.scrollWidth > node.clientWidth + 1);
                expect([measure, grouping, cut.map(node => node.id || node.textContent)], [measure, grouping, []]);
            }
        }
    },

    theKeyboardJumpsBetweenPartsAndStaysInSight() {
        const pressKey = key => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
        change({type: "byte[]"});
        press("parts", "Start here");
        for (const [key, parts] of [["n", visibleParts().slice(1)], ["p", visibleParts().reverse().slice(1)]]) {
            for (const part of parts) {
                pressKey(key);
                expect([document.activeElement.closest("section").id, isInSight(document.activeElement)], [part.id, true]);
            }
        }
        for (const control of [...document.querySelectorAll("main button, main input")].filter(canHoldFocus).reverse()) {
            scrollBy(0, control.getBoundingClientRect().top - 5);
            control.focus({focusVisible: true});
            expect([control.outerHTML, isInSight(control)], [control.outerHTML, true]);
        }
        pressKey("/");
        expect(document.activeElement.id, "search");
    },

    showOpensTheFindingsMeasure() {
        press("measure", "Held bytes");
        cardOf("Burst").querySelector("p button").click();
        expect([view.measure, tableOf("range-table")[0][0]], ["bytes", "app.Main.large:10"]);
        for (const kind of ["leak", "unsettled", "retained"])
            expect(measureOfFinding({kind, grows: true}).name, "held");
    },

    callersFollowTheSelection() {
        press("totals-table", "app.Main.small:20");
        byId("filters").firstChild.click();
        expect(textOf("inspected"), "app.Main.large");
        press("callers-table", "app.Main.rare:3");
        type("search", "app.Item");
        expect(textOf("inspected"), "app.Main.small");
    },

    async eachSearchHasItsOwnEntryInTheHistory() {
        for (const text of ["Main", "Main.large", "small"])
            type("search", text);
        for (const text of ["Main.large", "Main"]) {
            await travel(-1);
            expect(byId("search").value, text);
        }
    },

    // The rest are for the profile of awkward_places_lead_where_they_say.
    everyFrameZoomsToItself() {
        const frames = flame.boxes.map(box => box.frame);
        expect([frames.some(frame => frame.narrow), frames.some(frame => frame.kind === "removed")], [true, true]);
        for (const frame of frames) {
            change({zoom: ""});
            clickFrame(flame.boxes.find(box => zoomTextOf(box.frame) === zoomTextOf(frame) && box.frame.kind === frame.kind));
            expect([flame.labelOf(flame.focus), flame.focus.kind, flame.focus.width], [flame.labelOf(frame), frame.kind, frame.width]);
        }
    },

    aTypeHasItsOwnShareOfEachColumn() {
        change({type: "app.Item", from: "0", to: "2"});
        expect(tableOf("range-table")[0].slice(2, 4), ["10,000,000", "499,000"]);
        change({from: "", to: ""});
        expect(tableOf("range-table")[0].slice(2, 4), tableOf("totals-table")[0].slice(1, 3));
    },

    otherLocationsLeadToTheirRows() {
        change({from: "3"});
        press("range-table", "\x3cother locations>");
        expect(tableOf("totals-table").map(row => row[0]), ["app.Main.large", "app.Main.tiny:1"]);
    },
});
