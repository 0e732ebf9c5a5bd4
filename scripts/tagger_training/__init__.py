"""The parts of `train_taggers.py`."""
