"""trafilatura and then jusText on each page of a folder: extract_pages.py FOLDER STOPLIST > texts.jsonl"""

import json
import sys
from pathlib import Path

import justext
import trafilatura

stoplist = justext.get_stoplist(sys.argv[2])
for path in sorted(Path(sys.argv[1]).iterdir()):
    page = path.read_bytes()
    main = trafilatura.extract(page, output_format="json", with_metadata=True)
    qualities = {paragraph.text: paragraph.cf_class for paragraph in justext.justext(page, stoplist)}
    print(json.dumps({"main": main, "qualities": qualities}, ensure_ascii=False))
