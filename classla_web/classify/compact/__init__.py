"""The genre and topic classifier that ships in the package."""
