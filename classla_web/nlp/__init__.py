"""Chooses, loads and serves the annotators and classifiers, and scores them."""
