#!/usr/bin/env bash
# Installs what is missing, builds, and makes build/tagmill_VERSION_ARCHITECTURE.deb.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/install-deps.sh --package
scripts/build.sh build tagmill
cd build
umask 022
cpack
