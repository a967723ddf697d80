// ESLint's recommended rules for the page's scripts and their tests. `make lint` says where ESLint is installed.
import {readFileSync, readdirSync} from "node:fs";
import {createRequire} from "node:module";

const require = createRequire(`${process.env.JAVASCRIPT_TOOLS}/`);

// The scripts of a page share one scope, so each may use what another declares at its top level.
function declaredIn(...folders) {
    const scripts = folders.flatMap(folder => readdirSync(folder).filter(name => name.endsWith(".js"))
                                                  .map(name => readFileSync(`${folder}/${name}`, "utf8")));
    const declarations = scripts.join("\n").matchAll(/^(?:const|let|class|(?:async )?function) (\w+)/gm);
    return Object.fromEntries([...declarations].map(([, name]) => [name, "writable"]));
}

const PAGE = "tools/export/html/script", TESTS = "tests/browser";

export default [
    require("@eslint/js").configs.recommended,
    {
        files: ["**/*.js"],
        languageOptions: {sourceType: "script", globals: {...require("globals").browser, ...declaredIn(PAGE)}},
        rules: {"no-redeclare": ["error", {builtinGlobals: false}], "no-unused-vars": ["error", {vars: "local"}]},
    },
    {files: ["**/*.mjs"], languageOptions: {globals: require("globals").node}},
    {files: [`${TESTS}/*.js`], languageOptions: {globals: {...declaredIn(TESTS), given: "readonly"}}},
];
