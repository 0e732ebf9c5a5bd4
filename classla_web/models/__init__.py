"""The lock file and the weights that ship in the package."""
