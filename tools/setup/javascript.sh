# shellcheck shell=bash
# Installs the page's linter and type checker, from npm, into the cache that the JDKs share.
source "$(dirname "${BASH_SOURCE[0]}")/jdks.sh"

# Prints the folder that holds their node_modules.
javascript_tools() {
    local packages=(eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0 typescript@5.9.3) folder
    folder=$CACHE/javascript-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)
    if [[ ! -x $folder/node_modules/.bin/tsc ]]; then
        command -v npm >/dev/null || "$(dirname "${BASH_SOURCE[0]}")/install.sh" npm >&2
        echo "Installing ${packages[*]} from npm into $folder" >&2
        npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$folder" "${packages[@]}" >&2 || return
    fi
    echo "$folder"
}
