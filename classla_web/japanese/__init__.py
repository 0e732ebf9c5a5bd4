"""The methods of two corpora by Baidu Japan Inc.: the mobile web with emoji, and blogs and forums by month."""


class Unusable(Exception):
    """A page is dropped whole. The arguments are those of a `Rejection`."""
