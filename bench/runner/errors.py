"""The one way in which a benchmark gives up."""


class BenchError(Exception):
    """A broker would not run, or broke a promise. The text is for the user."""


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise BenchError(fault)
