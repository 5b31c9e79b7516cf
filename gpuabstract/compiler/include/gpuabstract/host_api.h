// The outline of CUDA's or HIP's runtime API, whichever GPUABSTRACT_API_ spells. It is just enough for a compiler
// to follow host code to the templates that it launches. That code never runs, so any arguments will do.

#define GPUABSTRACT_CALL_(name) GPUABSTRACT_API_(Error_t) GPUABSTRACT_API_(name)(...);
#define GPUABSTRACT_CALLS_(a, b, c, d) \
    GPUABSTRACT_CALL_(a) GPUABSTRACT_CALL_(b) GPUABSTRACT_CALL_(c) GPUABSTRACT_CALL_(d)
GPUABSTRACT_CALLS_(Malloc, MallocManaged, MallocHost, MallocAsync)
GPUABSTRACT_CALLS_(MallocPitch, Malloc3D, HostAlloc, HostMalloc)
GPUABSTRACT_CALLS_(Free, FreeHost, FreeAsync, HostFree)
GPUABSTRACT_CALLS_(HostRegister, HostUnregister, HostGetDevicePointer, MemGetInfo)
GPUABSTRACT_CALLS_(Memcpy, MemcpyAsync, Memcpy2D, Memcpy2DAsync)
GPUABSTRACT_CALLS_(MemcpyToSymbol, MemcpyToSymbolAsync, MemcpyFromSymbol, MemcpyFromSymbolAsync)
GPUABSTRACT_CALLS_(MemcpyHtoD, MemcpyDtoH, MemcpyDtoD, MemcpyWithStream)
GPUABSTRACT_CALLS_(MemcpyPeer, MemcpyPeerAsync, GetSymbolAddress, GetSymbolSize)
GPUABSTRACT_CALLS_(Memset, MemsetAsync, Memset2D, MemPrefetchAsync)
GPUABSTRACT_CALLS_(MemAdvise, Init, DriverGetVersion, RuntimeGetVersion)
GPUABSTRACT_CALLS_(GetDevice, SetDevice, GetDeviceCount, GetDeviceProperties)
GPUABSTRACT_CALLS_(DeviceGetAttribute, DeviceSynchronize, DeviceReset, SetDeviceFlags)
GPUABSTRACT_CALLS_(DeviceSetLimit, DeviceGetLimit, DeviceSetCacheConfig, ThreadSynchronize)
GPUABSTRACT_CALLS_(DeviceCanAccessPeer, DeviceEnablePeerAccess, DeviceDisablePeerAccess, LaunchHostFunc)
GPUABSTRACT_CALLS_(GetLastError, PeekAtLastError, ProfilerStart, ProfilerStop)
GPUABSTRACT_CALLS_(StreamCreate, StreamCreateWithFlags, StreamCreateWithPriority, StreamDestroy)
GPUABSTRACT_CALLS_(StreamSynchronize, StreamQuery, StreamWaitEvent, StreamAddCallback)
GPUABSTRACT_CALLS_(StreamBeginCapture, StreamEndCapture, GraphInstantiate, GraphLaunch)
GPUABSTRACT_CALLS_(GraphCreate, GraphDestroy, GraphExecDestroy, EventQuery)
GPUABSTRACT_CALLS_(EventCreate, EventCreateWithFlags, EventRecord, EventDestroy)
GPUABSTRACT_CALLS_(EventSynchronize, EventElapsedTime, LaunchKernel, LaunchCooperativeKernel)
GPUABSTRACT_CALLS_(FuncSetAttribute, FuncGetAttributes, FuncSetCacheConfig, DeviceGetStreamPriorityRange)
GPUABSTRACT_CALL_(OccupancyMaxActiveBlocksPerMultiprocessor) GPUABSTRACT_CALL_(OccupancyMaxPotentialBlockSize)
#undef GPUABSTRACT_CALLS_
#undef GPUABSTRACT_CALL_

const char* GPUABSTRACT_API_(GetErrorString)(...);
const char* GPUABSTRACT_API_(GetErrorName)(...);

#define GPUABSTRACT_NAMES_(a, b, c) GPUABSTRACT_API_(a), GPUABSTRACT_API_(b), GPUABSTRACT_API_(c),
enum GPUABSTRACT_API_(MemcpyKind) {
    GPUABSTRACT_NAMES_(MemcpyHostToHost, MemcpyHostToDevice, MemcpyDeviceToHost)
    GPUABSTRACT_API_(MemcpyDeviceToDevice), GPUABSTRACT_API_(MemcpyDefault)
};
enum {
    GPUABSTRACT_NAMES_(StreamNonBlocking, StreamCaptureModeGlobal, DeviceScheduleBlockingSync)
    GPUABSTRACT_NAMES_(EventDefault, EventBlockingSync, EventDisableTiming)
    GPUABSTRACT_NAMES_(HostAllocDefault, HostAllocMapped, HostAllocPortable)
    GPUABSTRACT_NAMES_(HostMallocDefault, HostMallocMapped, HostMallocNonCoherent)
    GPUABSTRACT_NAMES_(HostRegisterDefault, HostRegisterMapped, DeviceMapHost)
    GPUABSTRACT_NAMES_(MemAttachGlobal, MemAttachHost, CpuDeviceId)
    GPUABSTRACT_NAMES_(LimitStackSize, LimitMallocHeapSize, LimitPrintfFifoSize)
    GPUABSTRACT_NAMES_(FuncCachePreferL1, FuncCachePreferShared, FuncAttributeMaxDynamicSharedMemorySize)
    GPUABSTRACT_NAMES_(DevAttrWarpSize, DevAttrMultiProcessorCount, DevAttrMaxThreadsPerBlock)
    GPUABSTRACT_NAMES_(DeviceAttributeWarpSize, DeviceAttributeMultiprocessorCount,
                       DeviceAttributeMaxThreadsPerBlock)
};
#undef GPUABSTRACT_NAMES_

typedef struct CUgraph_st* GPUABSTRACT_API_(Graph_t);
typedef struct CUgraphExec_st* GPUABSTRACT_API_(GraphExec_t);

struct GPUABSTRACT_API_(DeviceProp) {
    char name[256], gcnArchName[256];
    size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
    int major, minor, warpSize, regsPerBlock, multiProcessorCount, l2CacheSize;
    int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
    int clockRate, memoryClockRate, memoryBusWidth, pciBusID, pciDeviceID, pciDomainID, computeMode;
    int integrated, canMapHostMemory, managedMemory, unifiedAddressing, concurrentKernels, cooperativeLaunch;
};

struct GPUABSTRACT_API_(FuncAttributes) {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, maxDynamicSharedSizeBytes;
};
