"""One module per group of jobs. Each has `run(bench)`, which yields `Comparison`s and lines of notes."""
