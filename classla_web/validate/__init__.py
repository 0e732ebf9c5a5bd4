"""Finds what Sketch Engine or CWB would lose or change without failing."""

from pathlib import Path

from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.formats.dialects import DIALECTS
from classla_web.validate.faults import Fault, Finding, Kind, Validation
from classla_web.validate.folder import check_folder
from classla_web.validate.registry import declare
from classla_web.validate.vertical import VerticalCheck, check_size

__all__ = ["Fault", "Validation", "validate"]


def validate(path: str | Path, registry: str | Path | None = None, dialect: str | None = None) -> Validation:
    """Check a corpus folder, or one vertical file (`-` is standard input).

    For CWB, `registry` may also be a script that calls cwb-encode. The dialect, `sketch` or `cwb`,
    defaults to that of the registry, or else of the suffix, .vert or .vrt.
    """
    path = Path(path)
    if dialect is not None and dialect not in DIALECTS:
        raise SettingsError(f"Unknown dialect {dialect!r}. Choose one of: {', '.join(DIALECTS)}.")
    validation = Validation()
    if path.is_dir():
        if registry or dialect:
            raise SettingsError(
                f"{path}: a corpus has its own registries. Give a registry or dialect only with a file."
            )
        check_folder(path, validation)
    elif path.exists() or str(path) == "-":
        _check_file(path, Path(registry) if registry else None, dialect, validation)
    else:
        raise ClasslaWebError(f"{path}: no such file or folder. Name a corpus or a vertical file.")
    for findings in (validation.faults, validation.warnings):
        findings.sort(key=lambda fault: (fault.file, fault.line))
    return validation


def _check_file(path: Path, registry: Path | None, dialect: str | None, validation: Validation) -> None:
    declaration = declare(path, registry, DIALECTS[dialect] if dialect else None, validation)
    check = VerticalCheck(path, declaration, validation)
    validation.tokens = check.tokens
    validation.texts = check.count(declaration.text_structure) or check.count("doc")
    check_size(path, check.tokens, declaration, validation)
    if not check.tokens:
        validation.add(path, 0, Finding(Kind.NO_TOKENS, "the file holds no tokens"))
