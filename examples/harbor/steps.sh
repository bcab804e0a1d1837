# shellcheck shell=bash
# Shared by the two demo scripts.

milliseconds_since() { echo $(((${EPOCHREALTIME//[.,]/} - $1) / 1000)); }

show() {
  local started=${EPOCHREALTIME//[.,]/}
  printf '\n$ %s\n' "$*"
  "$@"
  echo "($(milliseconds_since "$started") ms)"
}
