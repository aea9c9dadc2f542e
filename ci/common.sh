# shellcheck shell=bash
# Sourced by the scripts that work on the build which ./quickstart has made.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source ci/skip.sh

build=build/openmp
[[ -e $build/configured ]] || ./quickstart build

# The value of one of that build's cache variables.
cached() {
  sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
