#!/usr/bin/env bash
# Runs the ```sh blocks of each page, in order, in a folder that holds what the manual takes for granted: app.jar, its
# profiles old.json, new.json and profile.json, the folders build and fixtures, and a running JVM, $PID.
# A line that ends in "# exits N" must exit so. What needs root, a terminal or a cluster is in ```console blocks.
source "$(dirname "$0")/../lib.sh"

QUICK='README|every_page'

JAVA_HOME=$(jdk_home "$DEFAULT_JDK")
export JAVA_HOME PATH=$BUILD:$JAVA_HOME/bin:$PATH

# shellcheck disable=SC2016
commands_of() {
    sed -n '/^```sh$/,/^```$/ { /^```/!p }' "$ROOT/$1" |
        sed -E 's/^(.*[^ ]) +# exits ([0-9]+)$/status=0; \1 || status=$?; test $status = \2/'
}

prepare_folder() {
    mkdir given
    cd given
    ln -s "$BUILD" build
    ln -s "$FIXTURES" fixtures
    jar cfe app.jar com.example.App -C "$(fixture_classes docs)" .
    java "-agentpath:$AGENT=file=:data=old.json" -jar app.jar >/dev/null
    java "-agentpath:$AGENT=file=:data=new.json" -Drounds=21 -jar app.jar >/dev/null
    java "-agentpath:$AGENT=file=:data=profile.json:+threads:timeline=1ms" -jar app.jar >/dev/null
}

commands_work() {
    cp -a "$SCRATCH/given/." .
    commands_of "$1" >commands.sh
    if grep -q PID commands.sh; then
        java -Drounds=-1 -jar app.jar >running.out &
        export PID=$!
        wait_until grep -q started running.out
    fi
    timeout 300 bash -ex commands.sh
}

links_lead_somewhere() {
    local page target
    for page; do
        for target in $(grep -oP '\]\(\K[^)#:]+(?=[)#])' "$ROOT/$page" || true); do
            [[ -e $ROOT/$(dirname "$page")/$target ]] || fail "$page links to $target, which does not exist"
        done
    done
}

every_page_is_linked_and_every_link_leads_somewhere() {
    local page
    links_lead_somewhere "${pages[@]}"
    for page in "${pages[@]:1}"; do assert_contains "$ROOT/README.md" "\\($page\\)"; done
}

mapfile -t pages < <(cd "$ROOT" && printf '%s\n' README.md docs/*.md docs/*/*.md)
(prepare_folder)
for page in "${pages[@]}"; do
    [[ -z $(commands_of "$page") ]] || run_test commands_work "$page"
done
run_test every_page_is_linked_and_every_link_leads_somewhere
