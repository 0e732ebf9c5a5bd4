"""Duplicate texts and repeated paragraphs. Workers take fingerprints; one process compares them, in order."""
