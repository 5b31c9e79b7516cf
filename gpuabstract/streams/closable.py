"""What the public objects that own something have in common."""

import threading
from typing import NoReturn, Self

from gpuabstract import shutdown
from gpuabstract.errors import ClosedError


class Closable:
    __slots__ = ()

    def close(self) -> None:
        """Release it, once the work that uses it is over. May be called again."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} belongs to its process, and cannot be pickled or copied")


def closed(what: str) -> BaseException:
    """The exception for using something that is closed."""
    if shutdown.started and threading.current_thread() is not threading.main_thread():
        return SystemExit()  # ends a daemon thread as quietly as the interpreter is about to
    return ClosedError(f"{what} is closed")
