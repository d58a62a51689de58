"""The package's exceptions. Where Python has one for the same case, ours derives from that too."""


class Error(Exception):
    """The base of every error from the library."""


class ArgumentError(Error, ValueError):
    """A wrong shape, element type or option."""


class ArgumentTypeError(ArgumentError, TypeError):
    """An argument of the wrong class, or an operator that the element types do not have."""


class BoundsError(Error, IndexError):
    """An index outside its axis, or one that is not supported."""


class SourceError(Error):
    """A mistake in kernel source or in an expression."""


class LimitError(Error):
    """Beyond a stated limit of the library or the device."""


class UnsupportedError(Error):
    """The device lacks a feature, such as float64, or the library lacks an operation."""


class UnavailableError(Error):
    """There is no such backend or device here."""


class OutOfMemoryError(Error, MemoryError):
    """The device or the host has too little memory."""


class DeviceLostError(Error):
    """The device faulted, and cannot be used again in this process."""


class ForkedError(Error):
    """Use in a child that was forked after a backend was loaded."""


class BackendError(Error):
    """Any other failure in a vendor's library."""


class FileError(Error):
    """A file could not be read or written."""


class CaptureError(Error):
    """The call cannot be part of a graph capture or a recording."""


class ExportError(Error, BufferError):
    """DLPack cannot describe the array as it was asked for."""


# In the order of pk_status. The first stands for any status beyond these.
BY_STATUS = (
    Error,
    ArgumentError,
    BoundsError,
    SourceError,
    LimitError,
    UnsupportedError,
    UnavailableError,
    OutOfMemoryError,
    OutOfMemoryError,
    DeviceLostError,
    ForkedError,
    BackendError,
    FileError,
    CaptureError,
)
