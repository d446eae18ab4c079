#!/usr/bin/env bash
# Installs what is missing, builds build/tagmill, and runs an example.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/install-deps.sh
scripts/build.sh build tagmill >&2

example=(build/tagmill run examples/menu.xml -t food -c "@id,name,price,calories")
printf '\n$ %s\n' "${example[*]}" >&2
"${example[@]}"
printf '\nNow try a file of your own. "build/tagmill run --help" lists the options.\n' >&2
