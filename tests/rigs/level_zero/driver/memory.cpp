#include "memory.h"

#include <unistd.h>

#include <deque>
#include <map>

namespace {

constexpr size_t POISONED_BYTES = 1 << 20;  // of each new allocation; the rest stays untouched and cheap
constexpr size_t QUARANTINE_LENGTH = 64;

auto& allocations = *new std::map<const void*, std::shared_ptr<Allocation>>;
auto& quarantine = *new std::deque<std::shared_ptr<Allocation>>;  // freed, with their addresses held back

auto add_pages(std::unique_ptr<Pages> pages, ze_memory_type_t type, std::shared_ptr<Device> device) {
    auto allocation = add_allocation(pages->start, pages->size, type, device);
    allocation->pages = std::move(pages);
    return allocation;
}

void* allocate(ze_memory_type_t type, std::shared_ptr<Device> device, size_t size, size_t alignment,
               const void* relaxed_limits) {
    require(alignment <= size_t(getpagesize()), "the alignment is more than a page");
    if (relaxed_limits) {
        require(profile.modern, "this driver lacks the relaxed limits extension");
        auto flags = static_cast<const ze_relaxed_allocation_limits_exp_desc_t*>(relaxed_limits)->flags;
        require(flags == ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE, "wrong flags for relaxed limits");
    }
    if (size > (relaxed_limits ? TOTAL_MEMORY : MAX_ALLOCATION))
        throw Status{ZE_RESULT_ERROR_UNSUPPORTED_SIZE};
    if (type == ZE_MEMORY_TYPE_DEVICE && device->allocated + size > TOTAL_MEMORY) {
        throw Status{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
    }
    auto allocation = add_pages(std::make_unique<Pages>(size), type, device);
    if (type == ZE_MEMORY_TYPE_SHARED) allocation->copies = std::make_unique<Migrating>(allocation->start, size);
    memset(allocation->start, 0xcd, std::min(size, POISONED_BYTES));
    if (type == ZE_MEMORY_TYPE_DEVICE) device->allocated += size;
    return allocation->start;
}

const void* check_device_desc(const ze_device_mem_alloc_desc_t* desc) {
    return check_structure(desc, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
                           ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
}

// Intel's driver takes all of the file, whatever size was asked for. It closes the descriptor if that works.
void* import_file(const ze_external_memory_import_fd_t& desc, std::shared_ptr<Device> device) {
    require(profile.modern, "it is not known who closes the descriptor on this driver");
    require(desc.flags == ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD, "only opaque descriptors are simulated");
    auto pages = Pages::of_file(desc.fd);
    if (!pages) throw Status{ZE_RESULT_ERROR_INVALID_ARGUMENT};
    close(desc.fd);
    auto allocation = add_pages(std::move(pages), ZE_MEMORY_TYPE_DEVICE, device);
    allocation->external = true;
    return allocation->start;
}

void alloc_device(ze_context_handle_t context, const ze_device_mem_alloc_desc_t* desc, size_t size,
                  size_t alignment, ze_device_handle_t device, void** out) {
    get<Context>(context);
    auto* file = static_cast<const ze_external_memory_import_fd_t*>(desc->pNext);
    if (file && file->stype == ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD) {
        check_structure(desc, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, file->stype);
        *out = import_file(*file, get<Device>(device));
        return;
    }
    *out = allocate(ZE_MEMORY_TYPE_DEVICE, get<Device>(device), size, alignment, check_device_desc(desc));
}

void alloc_shared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t* desc,
                  const ze_host_mem_alloc_desc_t* host_desc, size_t size, size_t alignment,
                  ze_device_handle_t device, void** out) {
    get<Context>(context);
    check_structure(host_desc, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    *out = allocate(ZE_MEMORY_TYPE_SHARED, get<Device>(device), size, alignment, check_device_desc(desc));
}

void* map_system_memory(const ze_external_memmap_sysmem_ext_desc_t& desc, size_t size) {
    require(profile.modern, "this driver lacks the system memory extension");
    char* start = static_cast<char*>(desc.pSystemMemory);
    require(desc.size == size, "the two sizes of a mapping differ");
    require((uintptr_t(start) | size) % getpagesize() == 0, "system memory must be mapped in whole pages");
    auto next = allocations.lower_bound(start);
    bool overlaps = find_allocation(start) || (next != allocations.end() && next->first < start + size);
    require(!overlaps, "system memory is mapped twice");
    return add_allocation(start, size, ZE_MEMORY_TYPE_HOST_IMPORTED, nullptr)->start;
}

void alloc_host(ze_context_handle_t context, const ze_host_mem_alloc_desc_t* desc, size_t size,
                size_t alignment, void** out) {
    get<Context>(context);
    auto* mapping = static_cast<const ze_external_memmap_sysmem_ext_desc_t*>(desc->pNext);
    bool maps = mapping && mapping->stype == ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC;
    check_structure(desc, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
                    maps ? mapping->stype : ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
    *out = maps ? map_system_memory(*mapping, size)
                : allocate(ZE_MEMORY_TYPE_HOST, nullptr, size, alignment, desc->pNext);
}

std::shared_ptr<Allocation> whole_allocation(ze_context_handle_t context, const void* start) {
    get<Context>(context);
    auto allocation = find_allocation(start);
    require(allocation && allocation->start == start, "the address is not the start of an allocation");
    require(!allocation->destroyed, "the allocation was freed before");
    return allocation;
}

void free_memory(ze_context_handle_t context, void* start) {
    auto allocation = whole_allocation(context, start);
    require(!allocation->imported, "memory from another process must be closed, not freed");
    remove_allocation(allocation);
    if (allocation->type == ZE_MEMORY_TYPE_DEVICE && !allocation->external)
        allocation->device->allocated -= allocation->size;
}

void address_range(ze_context_handle_t context, const void* address, void** start, size_t* size) {
    auto allocation = whole_allocation(context, address);
    if (start) *start = allocation->start;
    if (size) *size = allocation->size;
}

void allocation_properties(ze_context_handle_t context, const void* address,
                           ze_memory_allocation_properties_t* out, ze_device_handle_t* device) {
    get<Context>(context);
    clear_structure(out, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
    auto allocation = find_allocation(address);
    if (!allocation || allocation->destroyed) return;
    out->type = allocation->type;
    if (device) *device = allocation->device ? allocation->device->handle : nullptr;
}

void export_memory(ze_context_handle_t context, const void* start, ze_ipc_mem_handle_t* handle) {
    require_modern();
    auto allocation = whole_allocation(context, start);
    require(allocation->type == ZE_MEMORY_TYPE_DEVICE && allocation->pages, "this memory cannot be shared");
    write_ticket(handle, allocation->pages->share());
}

void import_memory(ze_context_handle_t context, ze_device_handle_t device, ze_ipc_mem_handle_t handle,
                   ze_ipc_memory_flags_t, void** out) {
    get<Context>(context);
    auto pages = std::make_unique<Pages>(read_ticket(handle));
    auto allocation = add_pages(std::move(pages), ZE_MEMORY_TYPE_DEVICE, get<Device>(device));
    allocation->imported = true;
    *out = allocation->start;
}

void close_imported(ze_context_handle_t context, const void* start) {
    auto allocation = whole_allocation(context, start);
    require(allocation->imported, "this memory is not from another process");
    remove_allocation(allocation);
}

}  // namespace

std::shared_ptr<Allocation> find_allocation(const void* address) {
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin()) return nullptr;
    auto allocation = std::prev(after)->second;
    return address < allocation->start + allocation->size ? allocation : nullptr;
}

std::shared_ptr<Allocation> use_memory(const Device& device, const void* address, size_t size) {
    auto allocation = find_allocation(address);
    if (!allocation) return nullptr;
    require(!allocation->destroyed, "memory is used after it was freed");
    // Mapped pages are part of the program's own memory, which goes on beyond them.
    bool inside = static_cast<const char*>(address) + size <= allocation->start + allocation->size;
    require(inside || allocation->type == ZE_MEMORY_TYPE_HOST_IMPORTED, "a range leaves its allocation");
    if (allocation->type == ZE_MEMORY_TYPE_DEVICE && allocation->device.get() != &device) {
        require(allocation->residents.count(&device), "another device's memory is used but not resident");
    }
    return allocation;
}

std::shared_ptr<Allocation> add_allocation(void* start, size_t size, ze_memory_type_t type,
                                           std::shared_ptr<Device> device) {
    auto allocation = std::make_shared<Allocation>();
    allocation->start = static_cast<char*>(start);
    allocation->size = size;
    allocation->type = type;
    allocation->device = device;
    return allocations[start] = allocation;
}

void remove_allocation(std::shared_ptr<Allocation> allocation) {
    allocation->destroy();
    if (!allocation->pages) {
        allocations.erase(allocation->start);
        return;
    }
    allocation->copies.reset();
    allocation->pages->forbid();
    quarantine.push_back(allocation);
    if (quarantine.size() > QUARANTINE_LENGTH) {
        allocations.erase(quarantine.front()->start);
        quarantine.pop_front();
    }
}

void check_atomic(const void* address) {
    if (profile.modern) return;
    std::lock_guard held(driver_lock);
    auto allocation = find_allocation(address);
    if (!allocation || allocation->device) return;
    fputs("Segmentation fault from GPU: AtomicAccessViolation\n", stderr);
    abort();
}

void make_resident(ze_context_handle_t context, ze_device_handle_t handle, void* address, size_t size) {
    auto allocation = whole_allocation(context, address);
    auto device = get<Device>(handle);
    require(size <= allocation->size, "a range leaves its allocation");
    require(profile.modern || allocation->device == device, "this driver's devices cannot reach each other");
    allocation->residents.insert(device.get());
}

ENTRY_POINTS(Mem, mem) {
    table.pfnAllocDevice = entry<alloc_device>;
    table.pfnAllocShared = entry<alloc_shared>;
    table.pfnAllocHost = entry<alloc_host>;
    table.pfnFree = entry<free_memory>;
    table.pfnGetAllocProperties = entry<allocation_properties>;
    table.pfnGetAddressRange = entry<address_range>;
    table.pfnGetIpcHandle = entry<export_memory>;
    table.pfnOpenIpcHandle = entry<import_memory>;
    table.pfnCloseIpcHandle = entry<close_imported>;
}
