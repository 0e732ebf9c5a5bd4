#!/usr/bin/env bash
# Index this corpus for Sketch Engine, wherever the folder lies. Replaces ./index.
set -euo pipefail
cd -- "$(dirname -- "$0")"
# Manatee's own scripts break on paths with spaces, so they get a registry whose paths stay relative.
trap 'rm -f web_hr_relative web_hr_relative.old' EXIT
sed 's|"[.][.]/|"|' registry/web_hr > web_hr_relative
if command -v sconll2sketch > /dev/null; then
  compilecorp --no-check --recompile-corpus "$@" ./web_hr_relative
else
  # The open Manatee has no word sketches, and its last check fails on a registry that asks for them.
  sed -i.old '/^WSDEF /d' web_hr_relative
  compilecorp --no-ske --no-check --recompile-corpus "$@" ./web_hr_relative
  touch index/relations.conll
fi
