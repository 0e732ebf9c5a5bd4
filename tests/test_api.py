"""The package's public names."""

import subprocess
import sys


def test_functions_stay_callable_after_the_subpackages_of_their_names_are_imported():
    code = """
import importlib, pkgutil, classla_web
shared = [m.name for m in pkgutil.iter_modules(classla_web.__path__) if m.name in classla_web.__all__]
assert {"build", "export", "takedown", "validate"} <= set(shared)
for name in shared:
    importlib.import_module(f"classla_web.{name}")
from classla_web import build
assert callable(build) and all(callable(getattr(classla_web, name)) for name in classla_web.__all__)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
