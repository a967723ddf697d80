// How numbers and names are spelt. Sizes and times follow tools/findings/base/words.c.

const grouped = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});
const twoDigits = new Intl.NumberFormat("en-US", {minimumSignificantDigits: 2, maximumSignificantDigits: 2});

function spellCount(value) {
    return grouped.format(value);
}

function threeDigits(value) {
    return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

// Figures per call can be fractions, and no change may read as zero.
function spellFraction(value) {
    if (Number.isInteger(value) || Math.abs(value) >= 10)
        return spellCount(value);
    return Math.abs(value) >= 0.1 ? value.toFixed(2) : twoDigits.format(value);
}

function spellBytes(bytes) {
    const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let unit = 0;
    for (; Math.abs(bytes) >= 1024 && unit < units.length - 1; unit++)
        bytes /= 1024;
    return `${bytes < 0 ? "-" : ""}${unit ? threeDigits(Math.abs(bytes)) : spellFraction(Math.abs(bytes)).replace(",", "")} ${units[unit]}`;
}

function spellDuration(nanoseconds) {
    if (nanoseconds > 0 && nanoseconds < 10)
        return `${spellFraction(nanoseconds)} ns`;
    const [size, unit] = nanoseconds < 1e6 ? [1e3, "us"] : nanoseconds < 1e9 ? [1e6, "ms"] : [1e9, "s"];
    return `${threeDigits(nanoseconds / size)} ${unit}`;
}

// Seconds into the run, with enough digits to tell apart two moments that lie `step` apart.
function spellMoment(nanoseconds, step) {
    const digits = Math.min(9, Math.max(0, Math.ceil(9 - Math.log10(step) - 1e-9)));
    return `${(nanoseconds / 1e9).toFixed(digits)} s`;
}

// Bytes and time with their unit, and a count with none.
function spellQuantity({unit}, value) {
    if (unit === "nanoseconds")
        return value ? (value < 0 ? "-" : "") + spellDuration(Math.abs(value)) : "0 s";
    if (unit === "bytes")
        return spellBytes(value);
    return spellFraction(value);
}

// Bytes and counts to the last digit.
function spellInFull(measure, value) {
    return spellQuantity(measure.unit === "bytes" ? {unit: "count"} : measure, value);
}

// `Live bytes` becomes `live bytes`, and `CPU time` stays.
function inSentence(title) {
    return title.replace(/^[A-Z](?![A-Z])/, letter => letter.toLowerCase());
}

function spellAmount(measure, value) {
    const noun = value === 1 || value === -1 ? inSentence(measure.title).replace(/s$/, "") : inSentence(measure.title);
    return spellQuantity(measure, value) + (measure.unit === "count" ? ` ${noun}` : "");
}

function spellShare(share) {
    return share > 0 && share < 0.001 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;
}

function spellChange(value, spell) {
    return (value > 0 ? "+" : "") + spell(value);
}

// Control characters and direction marks would hide or reorder the text around them.
function spellName(name) {
    return name.replace(/[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu,
                        mark => "\\u" + mark.charCodeAt(0).toString(16).padStart(4, "0"));
}

function spellPlace(method, line) {
    return line ? `${method}:${line}` : method;
}

function withoutPackage(name) {
    return name.replace(/^(?:[a-z][a-z0-9_]*\.)+(?=[A-Z$_])/, "");
}
