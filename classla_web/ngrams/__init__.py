"""Exact n-gram counts for any language: `blocks.pack` takes sentences, and `engine.count` writes the files."""
