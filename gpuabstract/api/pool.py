"""What users see of the memory pool."""

from gpuabstract.memory.pool import Pools, PoolStats, give_back
from gpuabstract.plugin import Memory
from gpuabstract.streams import callback_guard
from gpuabstract.streams.device_state import DeviceState


class Pool:
    """`device.pool`: freed device and pinned memory, kept for the next allocation."""

    def __init__(self, device: DeviceState, pools: Pools) -> None:
        self._device, self._pools = device, pools

    def stats(self, memory: Memory = "device") -> PoolStats:
        """The PoolStats of one kind of memory, with sizes as the pool rounded them."""
        callback_guard.check()
        pool = self._pools[memory]
        self._device.reclaimer.tidy()
        return pool.stats()

    def trim(self) -> None:
        """Wait for the device, and give the driver all memory that no buffer uses.

        While a stream.call is queued it does not wait, and what was reusable goes back at a later wait.
        """
        callback_guard.check()
        give_back(self._device)
