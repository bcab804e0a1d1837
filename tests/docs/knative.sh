# shellcheck shell=bash
# The manual's pages take Knative from KNATIVE_DIR, since no test may pull from a public registry.

slipway() {
  [[ $* == *'--addon knative'* ]] || { command slipway "$@"; return; }
  local files
  mapfile -t files < <(find "$KNATIVE_DIR/" -path '*/programs/*' -o -path '*/images/*')
  jq --null-input --arg directory "$KNATIVE_DIR" '{version: 1,
    images: [$ARGS.positional[] | if contains("/programs/") then {program: ., tag: "peer.invalid/\(sub(".*/"; "")):1"} else {archive: .} end],
    addons: [{name: "knative", manifests: [$directory + "/manifests"]}]}' \
    --args "${files[@]}" >"$SLIPWAY_STATE_DIR.yaml"
  local words=("${@/#--addon/--config}")
  command slipway "${words[@]/#knative/$SLIPWAY_STATE_DIR.yaml}"
}
