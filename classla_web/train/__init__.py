"""Treebanks to a language pack."""
