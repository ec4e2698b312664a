"""What opforge raises, and what it warns of."""


class Error(Exception):
    """The base of all that opforge raises."""


class InvalidError(Error, ValueError):
    """The model or the data is at fault."""


class UnsupportedError(Error, NotImplementedError):
    """A valid model needs an op, a kernel or a type that opforge lacks."""


class LimitError(Error):
    """A stated limit was passed, or memory ran out."""


class FileError(Error, OSError):
    """A file is missing, unreadable, cut off or not a model."""


class UsageError(Error, TypeError):
    """A call has the wrong arguments."""


class UncheckedWarning(UserWarning):
    """Some nodes could not be checked, because their op is unknown or has no shape rule."""
