#!/usr/bin/env bash
# Index this corpus for CWB, wherever the folder lies. Replaces ./index.
set -euo pipefail
cd -- "$(dirname -- "$0")"

# Encodes standard input as one corpus. The second argument is empty, or such as _part2.
if [[ ${1-} == --part ]]; then
  mkdir -p "index/$2" registry
  cwb-encode -c utf8 -xsB -d "$PWD/index${2:+/$2}" -R "registry/web_hr$2" \
    -P lempos -P tag -P upos -P feats/ -P id -P head -P deprel -P head_lemma -P head_upos -P lemma \
    -S text:0+id+title+url+domain+tld+genre+topic+generated+date+crawl_date+year+script+variety+batch+author -S p:0+id+lang+quality+sensitive -S s:0+id -S name:0+type -0 g
  cwb-makeall -r registry "WEB_HR${2/part/PART}"
  exit
fi

# One CWB corpus holds under 2^31 tokens, so a new one begins with the first text past CWB_MAX_TOKENS.
rm -rf index registry/web_hr_part[0-9]*
printf '%s\n' [0-9]*.vrt.gz | sort -n | xargs gzip -dc |
  LC_ALL=C awk -v most="${CWB_MAX_TOKENS:-2100000000}" '
    function begin(suffix) { encoder = "bash ./encode.sh --part " suffix; printf "" | encoder; tokens = 0 }
    BEGIN { begin("\"\"") }
    tokens >= most + 0 && /^<text / { if (failed = close(encoder)) exit; begin("_part" (++later + 1)) }
    !/^</ { tokens++ }
    { print | encoder }
    END { exit (failed || close(encoder)) }'
