"""Removes texts from every file of a corpus, and records the request for later builds."""
