"""The stream-ordered memory pool.

A block that only one stream used goes straight back to that stream, whose order makes this safe.
Any other block waits until its work is over, and may then go to any stream. For an exported block that
takes a wait for the whole device, and exported device memory is freed, since another process may map it.
"""

import functools
import gc
import threading
from collections import deque
from typing import TYPE_CHECKING, NamedTuple

from gpuabstract import settings
from gpuabstract.errors import OutOfMemoryError
from gpuabstract.plugin import Memory
from gpuabstract.plugin.backend import ReadyCall
from gpuabstract.runtime import access, lifetimes, trash
from gpuabstract.runtime.lifetimes import Resource, Track, Usage

if TYPE_CHECKING:
    from gpuabstract.runtime.context import Context

MIN_CACHE_LIMIT = 256 << 20  # the cache may be this large, or as large as the peak of use
_IMPOSSIBLE = 1 << 60  # kept from drivers, in which such a size can wrap round


class PoolStats(NamedTuple):
    used_bytes: int  # in buffers
    cached_bytes: int  # held by the pool, and in no buffer
    peak_bytes: int  # the most that was used at once
    hits: int
    misses: int


class Pool:
    """`device.pool`: freed device and pinned memory, kept for the next allocation."""

    def __init__(self, context: "Context") -> None:
        self._context = context

    def stats(self, memory: Memory = "device") -> PoolStats:
        """The PoolStats of one kind of memory, with sizes as the pool rounded them."""
        access.check()
        allocator = allocator_for(self._context, memory)
        self._context.tidy()
        return allocator.stats()

    def trim(self) -> None:
        """Wait for the device, and give the driver all memory that no buffer uses.

        While a stream.call is queued it does not wait, and what was reusable goes back at a later wait.
        """
        access.check()
        self._context.give_back()


def allocator_for(context: "Context", memory: str) -> "Allocator":
    if memory not in context.allocators:
        raise ValueError(f'memory is "device", "pinned" or "managed", not {memory!r}')
    return context.allocators[memory]


class Block(Usage):
    """One allocation of the driver's."""

    __slots__ = ("asked", "event", "pointer", "record")
    asked: int  # by its latest user
    record: ReadyCall | None  # records `event` on `home`
    pointer: int
    event: int | None  # made for the first `fence`


class Allocator:
    """The pool for one kind of memory."""

    def __init__(self, context: "Context", memory: Memory) -> None:
        self._context = context
        self.memory = memory
        # A checker needs to see each buffer's own bounds, and managed pages remember where they were.
        self._caches = memory != "managed" and not settings.CHECK.get()
        # The host can touch other memory at once, outside any stream's order.
        self._is_ordered = memory == "device" and self._caches
        self._lock = threading.RLock()
        self._returned: deque[Block] = deque()
        self._free: dict[int, list[Block]] = {}  # by size, for any stream
        self._free_on: dict[Track, dict[int, list[Block]]] = {}
        self._held = self._used = self._listed = self._peak = self._hits = self._misses = 0

    def stats(self) -> PoolStats:
        with self._lock:
            return PoolStats(self._used, self._held - self._used, self._peak, self._hits, self._misses)

    def allocate(self, size: int, track: Track) -> Block:
        block = None
        if self._returned and self._is_ordered:
            # A loop's temporary gets the block that it has just dropped, with no lock or lists.
            try:
                block = self._returned.pop()
            except IndexError:  # another thread was quicker
                pass
            else:
                is_own = block.home is track and (not block.tracks or block.tracks == track.alone)
                if is_own and block.asked == size and not block.exported:
                    self._hits += 1
                else:
                    self._returned.append(block)
                    block = None
        if block is None:
            # Eight sizes to each doubling, in steps of 512 bytes to 16 MiB.
            step = 512 if size <= 8192 else 1 << size.bit_length() - 4 if size < 1 << 28 else 1 << 24
            rounded = size + -size % step if self._caches else size
            if (block := self._take(rounded, track)) is None:
                with self._context.noting_faults():
                    block = self._take_after_tidying(rounded, track) or self._create(rounded, size)
            if block.home is not track:
                block.home, block.record = track, None
            block.asked = size
        if block.tracks:
            self._fence(block, track)
        return block

    def _take(self, size: int, track: Track) -> Block | None:
        with self._lock:
            if self._returned:
                self._sort()
            own = self._free_on.get(track)
            blocks = (own and own.get(size)) or self._free.get(size)
            if not blocks:
                return None
            self._hits += 1
            self._listed -= size
            self._used += size
            if self._used > self._peak:
                self._peak = self._used
            return blocks.pop()

    def _take_after_tidying(self, size: int, track: Track) -> Block | None:
        if self.memory == "managed":
            self._context.require("managed_memory")
        self._context.tidy()
        with self._lock:
            for other, lists in tuple(self._free_on.items()):
                queue = other.queue() if lists.get(size) else None
                if other.finished or (queue and queue.is_idle()):
                    for blocks in self._free_on.pop(other, {}).values():  # a finalizer may have been first
                        self._listed -= sum(block.size for block in blocks)
                        for block in blocks:
                            self._take_back(block)
        return self._take(size, track)

    def _fence(self, block: Block, track: Track) -> None:
        """Mark where the block's earlier work ends, for any other stream that comes to use it."""
        backend = self._context.backend
        try:
            if block.event is None:
                block.event = backend.event_create(False, False)
            record = block.record = block.record or backend.recorder(block.event, track.handle)
            if status := record():
                self._context.recover(record, status)
        except BaseException:
            self._returned.append(block)
            raise
        block.fence = block.event
        block.tracks.clear()

    def _create(self, size: int, asked: int) -> Block:
        limit = max(MIN_CACHE_LIMIT, self._peak)
        # While earlier evictions are held up, by long work or a stream.call, more would only end reuse.
        if self._listed > limit and self._held - self._used - self._listed <= limit:
            self.evict(limit // 2)
            self._context.tidy()
        try:
            pointer = self._ask_driver(size)
        except OutOfMemoryError:
            gc.collect()
            self._context.give_back(patience=2)
            size = asked
            try:
                pointer = self._ask_driver(size)
            except OutOfMemoryError as error:
                message, backend = self._explain_shortage(asked), self._context.device.backend
                raise OutOfMemoryError(message, backend, error.call, error.code, error.name) from None
        block = Block(self._context, size=size)
        block.pointer, block.event, block.inbox = pointer, None, self._returned
        with self._lock:
            self._misses += 1
            self._held += size
            self._used += size
            self._peak = max(self._peak, self._used)
        return block

    def _explain_shortage(self, asked: int) -> str:
        message = f"asked for {asked:,} bytes of {self.memory} memory"
        if self.memory == "pinned":
            message += f", and the host cannot pin that beside the {self._used:,} bytes in buffers"
        else:
            free, total = self._context.backend.mem_info()
            message += f", and {free:,} of the {total:,} bytes of {self._context} are free"
        if trash.queued_calls and (unused := self._held - self._used):
            message += f"; {unused:,} unused bytes cannot be freed while a stream.call is queued"
        return message

    def _ask_driver(self, size: int) -> int:
        if size >= _IMPOSSIBLE:
            raise OutOfMemoryError("")
        return self._context.backend.mem_alloc(size, self.memory)

    def sort_returned(self) -> None:
        if self._returned:
            with self._lock:
                self._sort()

    def _sort(self) -> None:
        while self._returned:
            try:
                block = self._returned.popleft()
            except IndexError:  # `allocate` took it without the lock
                break
            size, tracks = block.size, block.tracks
            self._used -= size
            if not self._caches or (block.exported and self.memory == "device"):
                self._discard(block)
                continue
            if not tracks and block.fence is None and not block.exported:
                lists = self._free
            elif self._is_ordered and len(tracks) <= 1:
                (track,) = tracks or (block.home,)
                assert track is not None
                lists = self._free_on.get(track) or self._free_on.setdefault(track, {})
            else:
                block.release = functools.partial(self._take_back, block)
                lifetimes.dropped.append(block)
                continue
            self._listed += size
            if size in lists:
                lists[size].append(block)
            else:
                lists[size] = [block]

    def _take_back(self, block: Block) -> None:
        """List a block whose work is over."""
        block.tracks.clear()
        block.fence = block.home = block.release = None
        block.exported = False
        with self._lock:
            self._listed += block.size
            self._free.setdefault(block.size, []).append(block)

    def evict(self, keep: int) -> None:
        """Start to free listed blocks, until at most `keep` bytes of them are left."""
        with self._lock:
            self._sort()
            for lists in (self._free, *self._free_on.values()):
                for size in tuple(lists):
                    while lists[size] and self._listed > keep:
                        self._listed -= size
                        self._discard(lists[size].pop())
                    if not lists[size]:
                        del lists[size]
            self._free_on = {track: lists for track, lists in self._free_on.items() if lists}

    def _discard(self, block: Block) -> None:
        if block.fence is not None and block.home:
            block.tracks.add(block.home)
        block.release, block.blocks = functools.partial(self._give_to_driver, block), True
        lifetimes.dropped.append(block)

    def _give_to_driver(self, block: Block) -> None:
        if block.event is not None:
            self._context.backend.event_destroy(block.event)
            block.event = None
        self._context.backend.mem_free(block.pointer, self.memory)
        block.release = None
        with self._lock:
            self._held -= block.size


def nothing(context: "Context") -> Resource:
    """The memory of an empty buffer."""
    return Resource(Usage(context, size=1))
