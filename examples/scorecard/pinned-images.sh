#!/bin/sh
# A custom scorecard test: every image that the bundle names must have a version or a digest.
# It reads the bundle at /bundle, stores the list of images, and prints one JSON object and nothing else.
set -eu

list=$SCORECARD_STORAGE/images.txt
sed -n 's/^ *image: *//p' /bundle/manifests/*.yaml | tr -d "\"'\\\\\r" >"$list"
loose=$(grep -v ':v\{0,1\}[0-9][^/]*$' "$list" | grep -v '@sha256:' | xargs)

if [ -z "$loose" ]; then
  echo '{"results": [{"name": "pinned-images", "state": "pass"}]}'
else
  echo "{\"results\": [{\"name\": \"pinned-images\", \"state\": \"fail\", \"errors\": [\"not pinned: $loose\"]}]}"
fi
