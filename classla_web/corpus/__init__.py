"""Work on a built corpus."""
