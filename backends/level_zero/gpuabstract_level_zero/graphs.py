"""Graphs as recorded command lists. The steps run one by one, in an order that keeps their dependencies."""

import threading
from collections.abc import Sequence
from ctypes import byref, c_void_p

from gpuabstract.errors import DeviceError
from gpuabstract.plugin import GraphStep
from gpuabstract_level_zero.driver import api
from gpuabstract_level_zero.hardware import Hardware
from gpuabstract_level_zero.lists import CommandList, Recording, Stream

_MOST_RECORDINGS = 4


class Graph:
    """A list must not be submitted again while it runs, so launches that overlap each take a recording.

    Once a few are queued the device has work to get on with, and further launches append the steps anew.
    So do all launches on a driver that cannot submit a recorded list to a stream.
    """

    def __init__(self, hardware: Hardware, lists: dict[int, CommandList], steps: Sequence[GraphStep]) -> None:
        self._hardware = hardware
        self._lists = lists
        self._steps = tuple(steps)
        self._recordings: list[Recording] = []
        self._lock = threading.RLock()
        try:
            self._idle_recording()
        except BaseException:
            self.destroy()
            raise

    def launch(self, stream: Stream) -> None:
        with self._lock:
            if recording := self._idle_recording():
                _submit(recording, stream)
            else:
                self._play(stream.handle)

    def destroy(self) -> None:
        while self._recordings:
            self._discard_last()

    def _idle_recording(self) -> Recording | None:
        if self._recordings and not self._recordings[-1].is_complete:  # a failure or an interrupt left it
            self._discard_last()
        for recording in self._recordings:
            if recording.last_run is None or recording.last_run.wait():
                return recording
        if not self._hardware.recorded_lists or len(self._recordings) == _MOST_RECORDINGS:
            return None
        recording = Recording(self._hardware)
        self._recordings.append(recording)
        recording.create()
        self._lists[recording.handle] = recording
        self._play(recording.handle)
        recording.complete()
        return recording

    def _discard_last(self) -> None:
        self._lists.pop(self._recordings[-1].handle, None)
        self._recordings[-1].destroy()
        self._recordings.pop()

    def _play(self, command_list: int) -> None:
        for step in self._steps:
            step.run(command_list)


def _submit(recording: Recording, stream: Stream) -> None:
    append = api().CommandListImmediateAppendCommandListsExp
    handles = byref(c_void_p(recording.handle))
    try:
        recording.last_run = stream.submit(stream.signals.take(), append, 1, handles)
    except DeviceError:
        raise
    except BaseException:  # an interrupt, before or after the append
        recording.last_run = stream.mark()
        raise
