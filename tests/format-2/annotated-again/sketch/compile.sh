#!/usr/bin/env bash
# Index this corpus for Sketch Engine, wherever the folder lies. Replaces ./index.
set -euo pipefail
cd -- "$(dirname -- "$0")"
# Manatee's own scripts break on paths with spaces, so they get a registry whose paths stay relative.
trap 'rm -f web_sr_relative web_sr_relative.old' EXIT
sed 's|"[.][.]/|"|' registry/web_sr > web_sr_relative
compilecorp --no-ske --recompile-corpus "$@" ./web_sr_relative
