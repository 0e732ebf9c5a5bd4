"""Finds what Sketch Engine or CWB would lose or change without failing, in one file or in a whole corpus."""
