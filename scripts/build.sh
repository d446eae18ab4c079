#!/usr/bin/env bash
# Configures and builds one directory of the repository.
# Usage: build.sh DIRECTORY TARGET [CMAKE OPTION...]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

directory=$1 target=$2
shift 2

# As a variable, this leaves alone a directory that was set up with another generator.
CMAKE_GENERATOR=Ninja cmake -S . -B "$directory" --log-level=WARNING "$@"
cmake --build "$directory" --target "$target" --parallel "$(nproc)"
