"""The lock file, the weights that ship in the package, and those that are fetched."""
