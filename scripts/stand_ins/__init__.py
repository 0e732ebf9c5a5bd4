"""Models in the official formats, trained here for tests and benchmarks. They are not the official models."""
