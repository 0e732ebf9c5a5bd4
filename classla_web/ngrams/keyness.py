"""How typical an item is of one body of text, against another. `keywords` and the report share these scores."""

from math import copysign, log


def simple_maths(rate: float, reference_rate: float, smoothing: float) -> float:
    """Kilgarriff's ratio, which Sketch Engine ranks by. More `smoothing` keeps rarer items from the top."""
    return (rate + smoothing) / (reference_rate + smoothing)


def log_likelihood(count: int, size: int, reference_count: int, reference_size: int) -> float:
    """G² as Rayson and Garside give it. It is negative for an item that is commoner in the reference."""
    rate = (count + reference_count) / (size + reference_size)
    pairs = ((count, size), (reference_count, reference_size))
    score = 2 * sum(observed * log(observed / (rate * tokens)) for observed, tokens in pairs if observed)
    return copysign(score, count * reference_size - reference_count * size)
