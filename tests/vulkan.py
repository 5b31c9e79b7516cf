"""As much of Vulkan 1.2 as it takes to export memory and semaphores, and to copy between buffers."""

import ctypes
from ctypes import byref, c_char_p, c_float, c_int, c_uint32, c_uint64, c_void_p, pointer

import numpy as np

u32, u64, NULL = c_uint32, c_uint64, c_void_p()

OPAQUE_FD = 1
DEVICE_LOCAL, HOST_VISIBLE_AND_COHERENT = 1, 6
TRANSFER_SOURCE_AND_DESTINATION = 3
ALL_COMMANDS, HOST_STAGE = 0x10000, 0x4000
MEMORY_READ_AND_WRITE, HOST_READ = 0x18000, 0x2000
EXTERNAL_FAMILY = 0xFFFFFFFE
TIMEOUT = 2
EXTENSIONS = [b"VK_KHR_external_memory_fd", b"VK_KHR_external_semaphore_fd"]

STRUCTURE_TYPES = {
    "ApplicationInfo": 0,
    "InstanceCreateInfo": 1,
    "DeviceQueueCreateInfo": 2,
    "DeviceCreateInfo": 3,
    "SubmitInfo": 4,
    "MemoryAllocateInfo": 5,
    "FenceCreateInfo": 8,
    "SemaphoreCreateInfo": 9,
    "BufferCreateInfo": 12,
    "CommandPoolCreateInfo": 39,
    "CommandBufferAllocateInfo": 40,
    "CommandBufferBeginInfo": 42,
    "BufferMemoryBarrier": 44,
    "MemoryBarrier": 46,
    "PhysicalDeviceProperties2": 1000059001,
    "PhysicalDeviceIDProperties": 1000071004,
    "ExternalMemoryBufferCreateInfo": 1000072000,
    "ExportMemoryAllocateInfo": 1000072002,
    "MemoryGetFdInfoKHR": 1000074002,
    "ExportSemaphoreCreateInfo": 1000077000,
    "SemaphoreGetFdInfoKHR": 1000079001,
    "MemoryDedicatedAllocateInfo": 1000127001,
    "PhysicalDeviceTimelineSemaphoreFeatures": 1000207000,
    "SemaphoreTypeCreateInfo": 1000207002,
    "TimelineSemaphoreSubmitInfo": 1000207003,
    "SemaphoreSignalInfo": 1000207005,
}


def info(name, *fields, then=NULL):
    """A pointer to the struct Vk<name>, given the fields after sType and pNext. A plain int has 32 bits."""
    values = [u32(v) if isinstance(v, int) else v for v in (STRUCTURE_TYPES[name], then, *fields)]
    layout = [(f"field{index}", type(value)) for index, value in enumerate(values)]
    return pointer(type(name, (ctypes.Structure,), {"_fields_": layout})(*values))


def array(kind, values):
    return pointer((kind * len(values))(*values))


class Vulkan:
    """One queue of the GPU with that UUID. Its objects last as long as the process."""

    def __init__(self, uuid):
        self._loader = ctypes.CDLL("libvulkan.so.1")
        self._loader.vkGetDeviceProcAddr.restype = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
        application = info("ApplicationInfo", NULL, 0, NULL, 0, 1 << 22 | 2 << 12)
        instance = self._make("CreateInstance", info("InstanceCreateInfo", 0, application, 0, NULL, 0, NULL))
        count, found = u32(64), (c_void_p * 64)()
        self._check("EnumeratePhysicalDevices", instance, byref(count), found)
        by_uuid = {self._uuid(c_void_p(handle)): c_void_p(handle) for handle in found[: count.value]}
        self._physical = by_uuid[uuid.replace("-", "")]
        queue = info("DeviceQueueCreateInfo", 0, 0, 1, array(c_float, [1]))
        extensions = len(EXTENSIONS), array(c_char_p, EXTENSIONS)
        timelines = info("PhysicalDeviceTimelineSemaphoreFeatures", 1)
        wanted = info("DeviceCreateInfo", 0, 1, queue, 0, NULL, *extensions, NULL, then=timelines)
        self._device = self._make("CreateDevice", self._physical, wanted)
        self._queue = c_void_p()
        self._loader.vkGetDeviceQueue(self._device, 0, 0, byref(self._queue))
        self._pool = self._make("CreateCommandPool", self._device, info("CommandPoolCreateInfo", 0, 0))

    def exported_buffer(self, size, dedicated=False):
        """The buffer, a descriptor of its memory, and that memory's size."""
        buffer = self._buffer(size, info("ExternalMemoryBufferCreateInfo", OPAQUE_FD))
        owner = info("MemoryDedicatedAllocateInfo", NULL, buffer) if dedicated else NULL
        memory, size = self._bind(
            buffer, DEVICE_LOCAL, info("ExportMemoryAllocateInfo", OPAQUE_FD, then=owner)
        )
        return buffer, self._export("Memory", memory), size

    def host_buffer(self, size):
        """The buffer, and its words as a numpy array."""
        buffer, address = self._buffer(size, NULL), c_void_p()
        memory, _ = self._bind(buffer, HOST_VISIBLE_AND_COHERENT, NULL)
        self._check("MapMemory", self._device, memory, u64(0), u64(size), 0, byref(address))
        return buffer, np.ctypeslib.as_array((u32 * (size // 4)).from_address(address.value))

    def exported_semaphore(self, timeline):
        """The semaphore and a descriptor of it."""
        semaphore = self.semaphore(timeline, info("ExportSemaphoreCreateInfo", OPAQUE_FD))
        return semaphore, self._export("Semaphore", semaphore)

    def semaphore(self, timeline, then=NULL):
        kind = info("SemaphoreTypeCreateInfo", int(timeline), u64(0), then=then)
        return self._make("CreateSemaphore", self._device, info("SemaphoreCreateInfo", 0, then=kind))

    def signal(self, semaphore, value):
        self._check("SignalSemaphore", self._device, info("SemaphoreSignalInfo", semaphore, u64(value)))

    def copy(self, dst, src, size, shared, wait, signal):
        """Queue a copy between two (semaphore, value) pairs, and return its fence.

        `shared` is the buffer that is taken from the other API before it, and given back after it.
        """
        commands = c_void_p()
        wanted = info("CommandBufferAllocateInfo", self._pool, 0, 1)
        self._check("AllocateCommandBuffers", self._device, wanted, byref(commands))
        self._check("BeginCommandBuffer", commands, info("CommandBufferBeginInfo", 0, NULL))
        self._hand_over(commands, shared, size, EXTERNAL_FAMILY, 0)
        self._loader.vkCmdCopyBuffer(commands, src, dst, 1, array(u64, [0, 0, size]))
        self._hand_over(commands, shared, size, 0, EXTERNAL_FAMILY)
        to_host = info("MemoryBarrier", MEMORY_READ_AND_WRITE, HOST_READ)
        self._loader.vkCmdPipelineBarrier(commands, ALL_COMMANDS, HOST_STAGE, 0, 1, to_host, 0, NULL, 0, NULL)
        self._check("EndCommandBuffer", commands)
        values = info("TimelineSemaphoreSubmitInfo", 1, array(u64, [wait[1]]), 1, array(u64, [signal[1]]))
        waits = 1, pointer(wait[0]), array(u32, [ALL_COMMANDS])
        work = info("SubmitInfo", *waits, 1, pointer(commands), 1, pointer(signal[0]), then=values)
        fence = self._make("CreateFence", self._device, info("FenceCreateInfo", 0))
        self._check("QueueSubmit", self._queue, 1, work, fence)
        return fence

    def is_done(self, fence, timeout):
        status = self._loader.vkWaitForFences(self._device, 1, byref(fence), 1, u64(int(timeout * 1e9)))
        assert status in (0, TIMEOUT), status
        return not status

    def _hand_over(self, commands, buffer, size, giver, taker):
        access = MEMORY_READ_AND_WRITE
        barrier = info("BufferMemoryBarrier", access, access, giver, taker, buffer, u64(0), u64(size))
        self._loader.vkCmdPipelineBarrier(
            commands, ALL_COMMANDS, ALL_COMMANDS, 0, 0, NULL, 1, barrier, 0, NULL
        )

    def _uuid(self, physical):
        identity = info("PhysicalDeviceIDProperties", (ctypes.c_ubyte * 48)())
        properties = info("PhysicalDeviceProperties2", (u64 * 103)(), then=identity)
        self._loader.vkGetPhysicalDeviceProperties2(physical, properties)
        return bytes(identity.contents.field2)[:16].hex()

    def _buffer(self, size, then):
        wanted = info(
            "BufferCreateInfo", 0, u64(size), TRANSFER_SOURCE_AND_DESTINATION, 0, 0, NULL, then=then
        )
        return self._make("CreateBuffer", self._device, wanted)

    def _bind(self, buffer, flags, then):
        needs, kinds = (u64 * 3)(), (u32 * 130)()
        self._loader.vkGetBufferMemoryRequirements(self._device, buffer, needs)
        self._loader.vkGetPhysicalDeviceMemoryProperties(self._physical, kinds)
        size, _, allowed = needs
        kind = next(k for k in range(kinds[0]) if allowed >> k & 1 and kinds[1 + 2 * k] & flags == flags)
        wanted = info("MemoryAllocateInfo", u64(size), kind, then=then)
        memory = self._make("AllocateMemory", self._device, wanted)
        self._check("BindBufferMemory", self._device, buffer, memory, u64(0))
        return memory, size

    def _export(self, kind, handle):
        export, descriptor = (
            self._loader.vkGetDeviceProcAddr(self._device, f"vkGet{kind}FdKHR".encode()),
            c_int(),
        )
        assert export(self._device, info(f"{kind}GetFdInfoKHR", handle, OPAQUE_FD), byref(descriptor)) == 0
        return descriptor.value

    def _make(self, name, *arguments):
        handle = c_void_p()
        self._check(name, *arguments, NULL, byref(handle))
        return handle

    def _check(self, name, *arguments):
        if status := getattr(self._loader, f"vk{name}")(*arguments):
            raise OSError(f"vk{name} failed with {status}")
