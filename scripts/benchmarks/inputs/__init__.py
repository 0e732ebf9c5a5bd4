"""Scripts that write the inputs of the benchmarks."""
