"""Files: archives and decoding on the way in; lock, draft and commit on the way out."""
