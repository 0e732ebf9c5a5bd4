"""Runs the stages in order. Only this package knows that order."""
