"""Write the ready-made registries in registry/: python scripts/generate_registries.py [FOLDER]"""

import sys
from pathlib import Path

from classla_web.formats import OUTPUT_FORMATS
from classla_web.formats.dialects import DIALECTS, SKETCH
from classla_web.formats.registry import REGISTRY_FOLDER, SUBCORPORA_FILE
from classla_web.formats.schema import schema_for
from classla_web.languages import LANGUAGES


def generate(folder: Path) -> None:
    for dialect in DIALECTS:
        (folder / dialect).mkdir(parents=True, exist_ok=True)
        for language in LANGUAGES.values():
            name = f"web_{language.code}"
            files = OUTPUT_FORMATS[dialect].support_files(name, language, schema_for(language))
            (folder / dialect / name).write_text(files[f"{REGISTRY_FOLDER}/{name}"], encoding="utf-8")
            if dialect == SKETCH.name:
                (folder / SUBCORPORA_FILE).write_text(files[SUBCORPORA_FILE], encoding="utf-8")


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "registry")
