"""Runs a job over a crawl in shards: in parallel, resumably, and with every document accounted for."""
