// Runs the checks that html_test.sh names in `given`, each from the view in which the page opened, and logs one verdict.

async function runChecks() {
    const opened = {...view};
    for (const name of given.checks) {
        change(opened);
        await checks[name]();
    }
}

addEventListener("load", () => runChecks().then(
    () => console.log("VERDICT passed"),
    error => console.log(`VERDICT failed: ${error.message} ${error.stack}`.replaceAll("\n", " "))));
