"""What is remembered about a buffer of addresses."""

from collections.abc import Iterator, Sequence

from gpuabstract.memory.region import Region
from gpuabstract.streams.leases import Lease


class Table:
    def __init__(self, address: int, rows: Sequence[Region | None]) -> None:
        self._address = address
        # Copies, which stay open when the user's buffers are closed.
        self._rows = [None if row is None else row.part((0, row.dims, row.steps)) for row in rows]
        self.checked: set[object] = set()  # what kernels have found right

    def lease(self, storage: Lease) -> Lease:
        """Work that uses it uses the table's own memory, and all its rows."""
        leases = [row.lease for row in self._rows if row is not None]
        lenders = tuple({lender for lease in leases for lender in lease.allocation.lenders})
        allocation = storage.allocation
        return allocation.device.reclaimer.adopt(
            "the buffer",
            memory="device",
            keep=self,
            members=(storage, *leases),
            lenders=lenders,
            follows=False,
            home=allocation.home,
        )

    def rows_in(self, region: Region) -> Iterator[tuple[int, Region]]:
        """The rows whose addresses lie in that part of the table, each with its index there."""
        low, high = region.bounds()
        rows = self._rows[(low - self._address) // 8 : (high - self._address + 7) // 8]
        return ((index, row) for index, row in enumerate(rows) if row is not None)
