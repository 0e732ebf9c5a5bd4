"""Finds out which engine a vertical file is for, and what that engine has been told."""

from pathlib import Path

from classla_web.errors import ClasslaWebError
from classla_web.formats.dialects import CWB, SKETCH, Dialect, dialect_shown_by
from classla_web.io.files import HEAD_BYTES
from classla_web.validate.cwb_registry import is_cwb_declaration, read_cwb_registry
from classla_web.validate.declaration import MAX_INT32, Declaration
from classla_web.validate.faults import Validation
from classla_web.validate.lines import read_blocks, read_small_file
from classla_web.validate.sketch_registry import read_sketch_registry


def declare(vertical: Path, registry: Path | None, dialect: Dialect | None, validation: Validation) -> Declaration:
    if registry is None:
        dialect = dialect or _dialect_of(vertical)
        return Declaration(dialect, inferred=True, max_tokens=MAX_INT32 if dialect is CWB else None).assume_glue()
    try:
        text = read_small_file(registry)
        written_for = CWB if is_cwb_declaration(text) else SKETCH
        if dialect not in (None, written_for):
            raise ClasslaWebError(f"{registry}: this registry is for another dialect. Give only one of the two.")
        if written_for is CWB:
            return read_cwb_registry(registry, text, validation)
        return read_sketch_registry(registry, text, vertical, validation)
    except OSError as error:
        raise ClasslaWebError(f"{error.filename}: {error.strerror}. Name a readable registry.") from error


def _dialect_of(vertical: Path) -> Dialect:
    head = next(read_blocks(vertical, HEAD_BYTES, Validation()), (0, b""))[1] if vertical.is_file() else b""
    if dialect := dialect_shown_by(head[:HEAD_BYTES], vertical.name):
        return dialect
    raise ClasslaWebError(f"{vertical}: neither .vert nor .vrt. Give its registry, or its dialect.")
