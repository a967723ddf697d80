// Checks of getting around: the address, the keyboard, focus and legibility.

function travel(steps) {
    return new Promise(arrived => {
        addEventListener("hashchange", () => setTimeout(arrived), {once: true});
        history.go(steps);
    });
}

function pressKeys(...keys) {
    for (const key of keys)
        byId("flame-canvas").dispatchEvent(new KeyboardEvent("keydown", {key, cancelable: true}));
}

function widestFrames() {
    return flame.boxes.filter(box => box.width === byId("flame-canvas").clientWidth).map(box => flame.labelOf(box.frame));
}

// WCAG's ratio for a colour on a stack of others, each of which may be a pair of colour and opacity.
function contrast(ink, ...layers) {
    const context = element("canvas", {width: 1, height: 1}).getContext("2d", {willReadFrequently: true});
    const luminance = paints => {
        for (const [fillStyle, globalAlpha = 1] of paints.map(paint => [paint].flat()))
            Object.assign(context, {fillStyle, globalAlpha}).fillRect(0, 0, 1, 1);
        const [red, green, blue] = [...context.getImageData(0, 0, 1, 1).data].map(value => value / 255)
            .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const ratio = luminance([ink]) / luminance(layers);
    return Math.max(ratio, 1 / ratio);
}

Object.assign(checks, {
    async backAndForwardApplyWhatTheControlsShow() {
        type("search", "large");
        type("range-from", "2.02");
        press("measure", "Objects");
        byId("flame-lines").click();
        await travel(-3);
        const controls = () => [byId("search").value, byId("range-from").value, byId("flame-lines").checked];
        expect([controls(), tableOf("range-table").length], [["large", "0", true], 1]);
        expect(byId("measure").querySelector("[aria-pressed=true]").textContent, "Bytes");
        await travel(3);
        expect([controls(), tableOf("range-table").length], [["large", "2.02", false], 0]);
        expect(location.hash, "#measure=objects&search=large&from=2.02&to=4&lines=false");
    },

    // html_test.sh opens the page at an address that chooses all of this.
    aLinkOpensTheWholeView() {
        expect([textOf("filters"), byId("flame-bottom-up").checked, byId("range-to").value], ["Type: byte[]", true, "3"]);
        expect(tableOf("totals-table").map(row => row[0]), ["main", "large", "often", "rare"].map(name => `app.Main.${name}`).sort());
        expect(document.documentElement.className, "dark");
    },

    async theZoomOutlastsOtherChoices() {
        pointAtFrame("click", 0.5, 2);
        const zoomed = ["all", "app.Main.main:1", "app.Main.rare:3", "app.Main.large:10", "byte[]"];
        press("measure", "Objects");
        expect(widestFrames(), zoomed);
        byId("flame-lines").click();
        expect(widestFrames(), zoomed.map(name => name.replace(/:\d+/, "")));
        pointAtFrame("click", 0.5, 3);
        byId("flame-lines").click();
        expect(widestFrames(), zoomed);
        press("flame", "Reset zoom");
        await travel(-1);
        expect(widestFrames(), zoomed);
    },

    theKeyboardWorksTheGraph() {
        byId("flame-canvas").focus();
        pressKeys("Home", "ArrowDown", "ArrowDown", "ArrowRight");
        expect(textOf("flame-cursor"), /^app.Main.rare:3, 15,000,000 bytes/);
        pressKeys("Enter");
        expect(widestFrames().length, 5);
        pressKeys("Escape");
        expect(widestFrames(), ["all", "app.Main.main:1"]);
    },

    noButtonDropsTheFocus() {
        const buttons = () => [...document.querySelectorAll("button")].filter(canHoldFocus);
        for (const start of [{}, {type: "byte[]", zoom: "1", from: "1", to: "3"}]) {
            change({...VIEW_DEFAULTS, ...start});
            for (let index = 0; index < buttons().length; index++) {
                const button = buttons()[index];
                button.focus();
                button.click();
                expect([button.outerHTML, document.activeElement !== document.body && canHoldFocus(document.activeElement)],
                       [button.outerHTML, true]);
                change({...VIEW_DEFAULTS, ...start});
            }
        }
    },

    allTextHasContrast() {
        for (const theme of ["light", "dark"]) {
            change({theme});
            const [card, page, wash, ink] = ["card", "page", "wash", "ink"].map(themeValue);
            const fills = [...Object.keys(FRAME_KINDS).flatMap(kind => [-0.5, 0.5].map(shade => kindColor(kind, shade))),
                           changeColor(1), changeColor(-1)];
            const pairs = [...fills.flatMap(fill => [[ink, card, fill], [ink, card, [fill, 0.55]]]),
                           ...["ink", "faint", "accent", "grew", "shrank"].map(themeValue)
                               .flatMap(text => [[text, card], [text, page], [text, card, wash]])];
            expect(pairs.filter(pair => contrast(...pair) < 4.5), []);
        }
    },

    // Among 100,000 locations, this one is far narrower than a pixel.
    aRowLeadsToItsFrames() {
        press("totals-table", "Bytes");
        byId("totals-table").querySelector(".frames").click();
        expect([widestFrames(), document.activeElement.id], [["all selected", "app.Class0.run:1", "byte[]"], "flame-canvas"]);
    },

    aFindingLeadsToItsFrames() {
        type("search", "app.Main");
        document.querySelector(".finding .frames").click();
        expect([textOf("filters"), byId("search").value], ["In the stack: app.Main.large:10", ""]);
        expect(widestFrames(), ["all selected", "app.Main.main:1"]);
    },

    namesStayReadableInANarrowWindow() {
        press("grouping", "Detail");
        expect([innerWidth <= 900, document.documentElement.scrollWidth <= innerWidth], [true, true]);
        expect([...document.querySelectorAll("td.name")].filter(cell => cell.offsetWidth < 190).length, 0);
    },
});
