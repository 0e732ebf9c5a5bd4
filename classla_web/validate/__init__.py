"""Finds what Sketch Engine or CWB would lose or change without failing, in one file or in a whole corpus."""

from classla_web.validate.checking import declare as declare
from classla_web.validate.checking import validate as validate
