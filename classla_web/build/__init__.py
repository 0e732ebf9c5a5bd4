"""A crawl becomes a corpus. Only this package knows the order of the stages."""
