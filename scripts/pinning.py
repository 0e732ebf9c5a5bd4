"""Records a newly trained file in models.lock."""

import json
from datetime import date

from classla_web.store.lock import BUNDLED, LOCK_FILE, checksum, pinned_models


def pin(name: str, source: str, licence: str) -> None:
    lock = json.loads(LOCK_FILE.read_text(encoding="utf-8"))
    lock["compact"][name] = {
        "source": source,
        "revision": date.today().isoformat(),
        "sha256": checksum(BUNDLED / name),
        "licence": licence,
    }
    LOCK_FILE.write_text(json.dumps(lock, indent=2, sort_keys=True) + "\n", encoding="utf-8")
    pinned_models.cache_clear()
