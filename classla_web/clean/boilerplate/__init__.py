"""Boilerplate: the paragraphs that belong to a site and not to its page."""
