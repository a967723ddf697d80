// Added to a report by html_test.sh, and run by run_checks.js. They work the page through events, as a reader would.

function expect(actual, expected) {
    const same = expected instanceof RegExp ? expected.test(actual) : JSON.stringify(actual) === JSON.stringify(expected);
    if (!same)
        throw new Error(`expected ${expected instanceof RegExp ? expected : JSON.stringify(expected)}, got ${JSON.stringify(actual)}`);
}

function tableOf(id) {
    return [...document.querySelectorAll(`#${id} tbody tr`)].map(row => [...row.cells].map(cell => cell.textContent));
}

function press(within, text) {
    [...document.querySelectorAll(`#${within} button`)].find(button => button.textContent === text).click();
}

function type(id, text) {
    byId(id).value = text;
    byId(id).dispatchEvent(new Event("change"));
}

function point(id, kind, x, y) {
    const box = byId(id).getBoundingClientRect();
    byId(id).dispatchEvent(new MouseEvent(kind, {clientX: box.left + x, clientY: box.top + y, bubbles: true}));
}

// `across` is from 0 to 1.
function pointAtFrame(kind, across, row) {
    point("flame-canvas", kind, across * byId("flame-canvas").clientWidth, (row + 0.5) * ROW_HEIGHT);
    return [...byId("tip").children].map(line => line.textContent);
}

function frameColor(across, row) {
    const canvas = byId("flame-canvas");
    return [...canvas.getContext("2d").getImageData(across * canvas.width, row * ROW_HEIGHT * devicePixelRatio + 1, 1, 1).data];
}

const checks = {
    flame() {
        expect(pointAtFrame("mousemove", 0.3, 1), ["app.Main.main:1", "60,000,000 bytes (60.0%)", "1,000 objects (0.1%)",
                                                   "That is its total, with what it calls. Self: 0 B"]);
        expect(pointAtFrame("mousemove", 0.5, 2).slice(0, 2), ["app.Main.rare:3", "15,000,000 bytes (15.0%)"]);
        pointAtFrame("click", 0.5, 2);
        expect(pointAtFrame("mousemove", 0.99, 4).slice(0, 2), ["byte[]", "15,000,000 bytes (15.0%)"]);
        press("flame", "Reset zoom");
        expect(pointAtFrame("mousemove", 0.99, 1)[0], "app.Main.small:20");

        const plain = frameColor(0.99, 1);
        type("search", "MAIN.SMALL");
        expect(byId("flame-note").textContent, /^Matches: 38.1 MiB, 40.0%/);
        expect(frameColor(0.99, 1).join() === plain.join(), false);
        type("search", "/(/");
        expect(byId("search").getAttribute("aria-invalid"), "true");
        type("search", "");
        press("measure", "Objects");
        expect(pointAtFrame("mousemove", 0.5, 1)[0], "app.Main.small:20");
    },

    tables() {
        const first = () => tableOf("totals-table")[0];
        expect(first(), ["app.Main.large:10", "60,000,000", "1,000", "60.0%"]);
        press("totals-table", "Bytes");
        expect(first()[0], "app.Main.small:20");
        press("totals-table", "Location");
        expect(first()[0], "app.Main.large:10");
        press("measure", "Objects");
        expect(first(), ["app.Main.small:20", "40,000,000", "999,000", "99.9%"]);
        press("grouping", "Types");
        type("search", "byte[]");
        expect(tableOf("totals-table").map(row => row[0]), ["byte[]"]);
    },

    timeline() {
        expect(document.querySelector("section:not([hidden])").id, "lead");
        const across = seconds => PLOT.left + (byId("timeline-canvas").clientWidth - PLOT.left) * seconds / 4;
        const pixel = byId("timeline-canvas").getContext("2d").getImageData(across(2.04), PLOT.pauseTop + 4, 1, 1);
        expect(pixel.data[0] > 200 && pixel.data[1] < 110, true);

        point("timeline-canvas", "pointerdown", across(0.5), 50);
        point("timeline-canvas", "pointerup", across(1.5), 50);
        expect(tableOf("range-table").map(row => row.slice(0, 2)), [["app.Main.small:20", "main"]]);
        type("range-from", "1");
        expect(byId("range-summary").textContent, /Pauses: 0/);
        cardOf("Burst").querySelector("p button").click();
        expect(tableOf("range-table"), [["app.Main.large:10", "worker", "60,000,000", "1,000", "100.0%"]]);
        expect(byId("range-summary").textContent, /^57.2 MiB in 20.0 ms.*Pauses: 1, 1.00 ms within the range/);
    },

    themes() {
        const brightness = () => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]);
        const light = frameColor(0.3, 1);
        expect(brightness() > 200, true);
        byId("theme").click();
        expect([brightness() < 50, frameColor(0.3, 1)[0] < light[0]], [true, true]);
    },

    diff() {
        expect(tableOf("totals-table"), [["app.Main.small", "app.Item", "40,000,000", "40,000,040", "+40", "+1", "25"]]);
        const [same, grown] = [frameColor(0.3, 1), frameColor(0.99, 1)];
        expect([same[0] <= same[2], grown[0] > grown[2] + 20], [true, true]);
        byId("flame-changes").click();
        expect(pointAtFrame("mousemove", 0.1, 1)[2], "999,000 → 999,001 objects (+1)");
    },

    hostile() {
        const name = "\x3c/script>\x3c!--\x3cscript>document.title='broken'\x3c/script>\x3cimg src=x onerror=alert(1)>\"';{{data}}" +
                     "\\u000a\\u001b[2J\\u202e";
        expect(tableOf("totals-table")[0][0], `${name}:10`);
        expect(tableOf("range-table")[0].slice(0, 2), [`${name}:10`, name]);
        expect(document.querySelector(".finding code").textContent, `${name}:10`);
        expect(pointAtFrame("mousemove", 0.3, 4)[0], name);
        expect(byId("subject").textContent, name);
        expect(document.querySelectorAll("img, script").length, 3);
    },

    // Quick because the work of drawing follows what is visible.
    large() {
        expect(byId("totals-note").textContent, "100,000 rows");
        expect([document.querySelectorAll("*").length < 1000, flame.boxes.length < 2000], [true, true]);
        expect(pointAtFrame("mousemove", 0.5, 1)[0], "100,000 narrower");
        pointAtFrame("click", 0.5, 1);
        expect(pointAtFrame("mousemove", 0.001, 2)[0], "app.Class99999.run:1");
        type("search", "Class4242.");
        byId("flame-matches").click();
        expect(tableOf("totals-table").map(row => row[0]), ["app.Class4242.run:1"]);
        expect(pointAtFrame("mousemove", 0.5, 1)[0], "app.Class4242.run:1");
    },
};
