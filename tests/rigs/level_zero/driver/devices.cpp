// Start-up, contexts, and what the driver and its two devices say about themselves.
#include "devices.h"

#include <chrono>

#include "memory.h"
#include "semaphores.h"

namespace {

constexpr uint32_t DEVICE_COUNT = 2;
constexpr uint64_t TICKS_PER_SECOND = 19'200'000;
const uint32_t timestamp_bits = setting("RIG_ZE_TIMESTAMP_BITS", 36);
const auto start = std::chrono::steady_clock::now();

struct Driver : Object {};
ze_driver_handle_t driver;
ze_device_handle_t devices[DEVICE_COUNT];

void init(ze_init_flags_t) {
    if (driver) return;
    publish(&driver, std::make_shared<Driver>());
    for (uint32_t index = 0; index < DEVICE_COUNT; index++) {
        auto device = std::make_shared<Device>();
        publish(&devices[index], device);
        device->handle = devices[index];
        device->index = index;
    }
}

void get_drivers(uint32_t* count, ze_driver_handle_t* handles) {
    if (!driver) throw Status{ZE_RESULT_ERROR_UNINITIALIZED};
    std::copy_n(&driver, items_to_write(count, handles, 1), handles);
}

void init_drivers(uint32_t* count, ze_driver_handle_t* handles, ze_init_driver_type_desc_t* desc) {
    require_modern();
    check_structure(desc, ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC);
    init(0);
    get_drivers(count, handles);
}

void api_version(ze_driver_handle_t, ze_api_version_t* version) {
    bool is_too_old = !profile.modern && getenv("RIG_ZE_TOO_OLD");
    *version = is_too_old ? ZE_API_VERSION_1_5 : profile.version;
}

void driver_properties(ze_driver_handle_t, ze_driver_properties_t* out) {
    // The loader asks too, with extensions of its own.
    require(out->stype == ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES, "wrong stype for driver properties");
    out->uuid = {{uint8_t(profile.version)}};
    out->driverVersion = 1 << 24 | ZE_MINOR_VERSION(profile.version) << 16 | 1;
}

void ipc_properties(ze_driver_handle_t, ze_driver_ipc_properties_t* out) {
    clear_structure(out, ZE_STRUCTURE_TYPE_DRIVER_IPC_PROPERTIES);
    if (profile.modern) out->flags = ZE_IPC_PROPERTY_FLAG_MEMORY | ZE_IPC_PROPERTY_FLAG_EVENT_POOL;
}

void extensions(ze_driver_handle_t, uint32_t* count, ze_driver_extension_properties_t* out) {
    static const ze_driver_extension_properties_t all[] = {
        {ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_API_VERSION_1_0},
        {ZE_PCI_PROPERTIES_EXT_NAME, ZE_API_VERSION_1_0},
        {ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME, ZE_API_VERSION_1_0},
        {ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME, ZE_API_VERSION_1_0},
        {ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME, ZE_API_VERSION_1_0},
        {ZE_EXTERNAL_SEMAPHORES_EXTENSION_NAME, ZE_API_VERSION_1_0},
        {ZE_DEVICE_USABLEMEM_SIZE_PROPERTIES_EXT_NAME, ZE_API_VERSION_1_0},
    };
    std::copy_n(all, items_to_write(count, out, profile.modern ? std::size(all) : 0), out);
}

void get_devices(ze_driver_handle_t handle, uint32_t* count, ze_device_handle_t* handles) {
    get<Driver>(handle);
    std::copy_n(devices, items_to_write(count, handles, DEVICE_COUNT), handles);
}

void device_properties(ze_device_handle_t handle, ze_device_properties_t* out) {
    auto device = get<Device>(handle);
    bool in_hertz = out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    auto stype = in_hertz ? out->stype : ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
    if (void* next = clear_structure(out, stype, ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES)) {
        require(profile.modern, "this driver lacks the usable memory extension");
        auto* usable = static_cast<ze_device_usablemem_size_ext_properties_t*>(next);
        usable->currUsableMemSize = TOTAL_MEMORY - device->allocated;
    }
    out->type = ZE_DEVICE_TYPE_GPU;
    out->coreClockRate = 1600;
    out->maxMemAllocSize = MAX_ALLOCATION;
    out->numThreadsPerEU = 8;
    out->physicalEUSimdWidth = 16;
    out->numEUsPerSubslice = 8;
    out->numSubslicesPerSlice = SUBSLICES / 2;
    out->numSlices = 2;
    out->timerResolution = in_hertz ? TICKS_PER_SECOND : 1'000'000'000 / TICKS_PER_SECOND;
    out->timestampValidBits = timestamp_bits;
    out->kernelTimestampValidBits = 32;
    out->uuid = {{uint8_t(device->index + 1), uint8_t(profile.version)}};
    strcpy(out->name, profile.name);
}

void compute_properties(ze_device_handle_t, ze_device_compute_properties_t* out) {
    clear_structure(out, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
    out->maxTotalGroupSize = out->maxGroupSizeX = out->maxGroupSizeY = out->maxGroupSizeZ = MAX_GROUP_SIZE;
    out->maxGroupCountX = out->maxGroupCountY = out->maxGroupCountZ = UINT32_MAX;
    out->maxSharedLocalMemory = MAX_SHARED_MEMORY;
    out->numSubGroupSizes = 2;
    out->subGroupSizes[0] = 16;
    out->subGroupSizes[1] = SUBGROUP_SIZE;
}

void module_properties(ze_device_handle_t, ze_device_module_properties_t* out) {
    clear_structure(out, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
    out->spirvVersionSupported = ZE_MAKE_VERSION(1, 4);
    out->flags = ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS | (profile.modern ? ZE_DEVICE_MODULE_FLAG_FP64 : 0);
    out->maxArgumentsSize = 2048;
}

void queue_groups(ze_device_handle_t, uint32_t* count, ze_command_queue_group_properties_t* out) {
    for (uint32_t group = 0, end = items_to_write(count, out, GROUP_COUNT); group < end; group++) {
        clear_structure(&out[group], ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES);
        out[group].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        out[group].maxMemoryFillPatternSize = max_fill_pattern(group);
        out[group].numQueues = QUEUES_PER_GROUP;
        if (group != COMPUTE_GROUP) continue;
        out[group].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
        if (profile.modern) out[group].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    }
}

void memory_properties(ze_device_handle_t, uint32_t* count, ze_device_memory_properties_t* out) {
    if (!items_to_write(count, out, 1)) return;
    clear_structure(out, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES);
    out->maxClockRate = 3200;
    out->totalSize = TOTAL_MEMORY;
}

void access_properties(ze_device_handle_t, ze_device_memory_access_properties_t* out) {
    clear_structure(out, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES);
    out->hostAllocCapabilities = out->deviceAllocCapabilities = out->sharedSingleDeviceAllocCapabilities =
        ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    if (!profile.modern) out->hostAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
}

void external_properties(ze_device_handle_t, ze_device_external_memory_properties_t* out) {
    clear_structure(out, ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES);
    out->memoryAllocationImportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD;
}

void cache_properties(ze_device_handle_t, uint32_t* count, ze_device_cache_properties_t* out) {
    if (!items_to_write(count, out, 1)) return;
    clear_structure(out, ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES);
    out->cacheSize = 4 << 20;
}

void pci_properties(ze_device_handle_t handle, ze_pci_ext_properties_t* out) {
    require_modern();
    clear_structure(out, ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
    out->address.bus = 0x3a + get<Device>(handle)->index;
}

void can_access_peer(ze_device_handle_t device, ze_device_handle_t peer, ze_bool_t* can) {
    *can = get<Device>(device) == get<Device>(peer) || profile.modern;
}

void synchronize(ze_device_handle_t handle) {
    require_modern();
    for (auto& queue : std::set(get<Device>(handle)->queues)) queue->synchronize(UINT64_MAX);
}

void create_context(ze_driver_handle_t handle, const ze_context_desc_t* desc, ze_context_handle_t* context) {
    get<Driver>(handle);
    check_structure(desc, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
    publish(context, std::make_shared<Context>());
}

}  // namespace

// The counter wraps one second after the driver was loaded.
uint64_t device_ticks() {
    std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    uint64_t ticks = uint64_t(elapsed.count() * TICKS_PER_SECOND) - TICKS_PER_SECOND;
    return ticks & (UINT64_MAX >> (64 - timestamp_bits));
}

ENTRY_POINTS(Global, global) {
    table.pfnInit = entry<init>;
    table.pfnInitDrivers = entry<init_drivers>;
}

ENTRY_POINTS(Driver, driver) {
    table.pfnGet = entry<get_drivers>;
    table.pfnGetApiVersion = entry<api_version>;
    table.pfnGetProperties = entry<driver_properties>;
    table.pfnGetIpcProperties = entry<ipc_properties>;
    table.pfnGetExtensionProperties = entry<extensions>;
}

ENTRY_POINTS(Device, device) {
    table.pfnGet = entry<get_devices>;
    table.pfnGetProperties = entry<device_properties>;
    table.pfnGetComputeProperties = entry<compute_properties>;
    table.pfnGetModuleProperties = entry<module_properties>;
    table.pfnGetCommandQueueGroupProperties = entry<queue_groups>;
    table.pfnGetMemoryProperties = entry<memory_properties>;
    table.pfnGetMemoryAccessProperties = entry<access_properties>;
    table.pfnGetCacheProperties = entry<cache_properties>;
    table.pfnPciGetPropertiesExt = entry<pci_properties>;
    table.pfnCanAccessPeer = entry<can_access_peer>;
    table.pfnSynchronize = entry<synchronize>;
    table.pfnGetExternalMemoryProperties = entry<external_properties>;
    table.pfnImportExternalSemaphoreExt = entry<import_semaphore>;
    table.pfnReleaseExternalSemaphoreExt = entry<destroy_handle>;
}

ENTRY_POINTS(Context, context) {
    table.pfnCreate = entry<create_context>;
    table.pfnDestroy = entry<destroy_handle>;
    table.pfnMakeMemoryResident = entry<make_resident>;
}
