"""Trains the compact classifier: the texts, the teacher that labels them, and the student that ships."""
