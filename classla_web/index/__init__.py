"""Token columns, postings and structures in memory-mapped segments. All of it is derived from the shards."""
