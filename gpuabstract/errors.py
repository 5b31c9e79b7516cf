"""The exceptions. One cause has one class on every backend, and all survive pickling."""


class Error(Exception):
    """The base of every exception that is particular to gpuabstract."""


class NotConfiguredError(Error):
    """A backend, driver, device or compiler is missing, or a setting is wrong."""


class NotSupportedError(Error):
    """The device lacks the feature, or the operation cannot be done in this state."""


class ClosedError(Error):
    """The object was closed."""


class CompileError(Error):
    """The source did not compile. `log` is the compiler's output, with the source's own line numbers."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log

    def __str__(self) -> str:
        return f"{self.args[0]}\n{self.log}".rstrip()


class DeviceError(Error):
    """An operation on a device failed.

    `call`, `code` and `name` are the vendor's. They are empty (`code` is None) where the mistake
    was caught before the driver saw it.
    """

    def __init__(
        self, message: str, backend: str = "", call: str = "", code: int | None = None, name: str = ""
    ) -> None:
        super().__init__(message)
        self.message = message
        self.backend = backend
        self.call = call
        self.code = code
        self.name = name

    def __str__(self) -> str:
        failure = f"{self.call} failed with {self.name} ({self.code})" if self.call else ""
        return ": ".join(part for part in (self.backend, failure, self.message) if part)


class OutOfMemoryError(DeviceError, MemoryError):
    """There is not enough memory. The device is still usable."""


class InvalidImageError(DeviceError):
    """The binary is damaged, or is not for this device."""


class NotFoundError(DeviceError):
    """The module has no kernel or variable of that name."""


class LaunchError(DeviceError):
    """The grid, block or shared memory of a launch is more than the kernel can have."""


class DeviceFaultError(DeviceError):
    """A kernel faulted. The device is unusable for the rest of the process, unless `is_fatal` is false."""

    is_fatal = True  # false for a report of GPUABSTRACT_CHECK

    def __str__(self) -> str:
        if not self.is_fatal:
            return super().__str__()
        return f"{super().__str__()}. The device cannot be used again: restart the process."
