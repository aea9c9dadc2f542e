# shellcheck shell=bash
# Says that a check could not run, and why. .ci/run lists these at its end.
skipped() {
  echo "SKIPPED: $*"
  [[ -z ${GRANARY_SKIPPED_LIST:-} ]] || echo "$(basename "$0"): $*" >>"$GRANARY_SKIPPED_LIST"
}

# For a script that can check nothing at all. 77 is the exit code that test drivers take for a skip.
skip_all() {
  skipped "$@"
  exit 77
}
