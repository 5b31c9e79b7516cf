#include "memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <set>

#include "pools.h"

using namespace simulator;

namespace {

struct Allocation {
    size_t size;
    const Agent* owner;
    std::set<const Agent*> guests{};
    int file = -1;  // what other processes map, once it is exported
};

// What an IPC handle holds.
struct Export {
    pid_t process;
    int file;
    uint32_t node;
};

// An inaccessible gap after each allocation turns most overruns into faults.
constexpr size_t gap = 64 << 10;
constexpr size_t large_page = 2 << 20;  // the kernels' malloc relies on this alignment of its slabs
constexpr int read_write = PROT_READ | PROT_WRITE;

std::mutex mutex;
auto& allocations = *new std::map<char*, Allocation, std::less<>>;
std::array<size_t, agents.size()> used;

size_t whole_granules(size_t size) { return size + -size % allocation_granule; }

auto find(const void* pointer) {
    auto address = static_cast<const char*>(pointer);
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin()) return allocations.end();
    --found;
    return address < found->first + found->second.size ? found : allocations.end();
}

void* reserve(size_t size, size_t alignment) {
    const size_t spare = alignment > 1 ? alignment : 0;
    void* mapping =
        mmap(nullptr, size + spare, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    const size_t skipped = -reinterpret_cast<size_t>(mapping) % alignment;
    char* start = static_cast<char*>(mapping) + skipped;
    if (skipped) munmap(mapping, skipped);
    if (spare) munmap(start + size, spare - skipped);
    return start;
}

char* allocate(const Agent& owner, size_t size) {
    if (size > memory_per_agent - used[owner.node]) return nullptr;
    size = whole_granules(size);
    void* mapping = reserve(size + gap, size >= large_page ? large_page : 1);
    if (!mapping || mprotect(mapping, size, read_write) != 0) return nullptr;
    if (size >= 64 << 20) madvise(mapping, size, MADV_HUGEPAGE);  // or page faults take most of the time
    used[owner.node] += size;
    return allocations.emplace(static_cast<char*>(mapping), Allocation{size, &owner}).first->first;
}

hsa_status_t release(void* pointer) {
    std::lock_guard lock(mutex);
    auto node = allocations.extract(static_cast<char*>(pointer));
    if (!node) return invalid;
    const Allocation& allocation = node.mapped();
    munmap(pointer, allocation.size + gap);
    if (allocation.file >= 0) close(allocation.file);
    used[allocation.owner->node] -= allocation.size;
    return ok;
}

void map_file(char* address, size_t size, int file) {
    if (mmap(address, size, read_write, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
        give_up("shared memory could not be mapped");
    }
}

// Moves an allocation into a file, at the same address. A file for each from the start would be too many.
void make_shareable(char* address, Allocation& allocation) {
    allocation.file = memfd_create("simulated device memory", MFD_CLOEXEC);
    for (size_t done = 0; done < allocation.size;) {
        ssize_t written = write(allocation.file, address + done, allocation.size - done);
        if (written <= 0) give_up("shared memory could not be made");
        done += written;
    }
    map_file(address, allocation.size, allocation.file);
}

}  // namespace

size_t simulator::available_memory(const Agent& agent) {
    std::lock_guard lock(mutex);
    return memory_per_agent - used[agent.node];
}

bool simulator::can_reach(const Agent& agent, const void* address) {
    std::lock_guard lock(mutex);
    auto found = find(address);
    if (found == allocations.end()) return true;
    const Allocation& allocation = found->second;
    return allocation.owner == &agent || !allocation.owner->is_gpu() || allocation.guests.contains(&agent);
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t, void** result) {
    std::lock_guard lock(mutex);
    *result = allocate(*object<Pool>(pool).owner, size);
    return *result ? ok : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

hsa_status_t hsa_amd_memory_pool_free(void* pointer) { return release(pointer); }

hsa_status_t hsa_amd_agents_allow_access(uint32_t count, const hsa_agent_t* guests, const uint32_t*,
                                         const void* pointer) {
    std::lock_guard lock(mutex);
    auto found = find(pointer);
    if (found == allocations.end()) return ok;  // a module's variable
    for (uint32_t i = 0; i < count; ++i) found->second.guests.insert(&object<Agent>(guests[i]));
    return ok;
}

hsa_status_t hsa_amd_pointer_info(const void* pointer, hsa_amd_pointer_info_t* info, void* (*)(size_t),
                                  uint32_t*, hsa_agent_t**) {
    std::lock_guard lock(mutex);
    auto found = find(pointer);
    info->type = found == allocations.end() ? HSA_EXT_POINTER_TYPE_UNKNOWN : HSA_EXT_POINTER_TYPE_HSA;
    if (found != allocations.end()) {
        info->agentBaseAddress = found->first;
        info->hostBaseAddress = found->first;
        info->sizeInBytes = found->second.size;
        info->agentOwner = handle_of<hsa_agent_t>(found->second.owner);
    }
    return ok;
}

// Pinning and managed memory have nothing to do where a device sees all of the host's memory.

hsa_status_t hsa_amd_memory_lock_to_pool(void* pointer, size_t, hsa_agent_t*, int, hsa_amd_memory_pool_t,
                                         uint32_t, void** on_device) {
    *on_device = pointer;
    return ok;
}

hsa_status_t hsa_amd_memory_unlock(void*) { return ok; }
hsa_status_t hsa_amd_svm_attributes_set(void*, size_t, hsa_amd_svm_attribute_pair_t*, size_t) { return ok; }

// ROCm 7 takes managed memory from here, with a flag that asks for ordinary pages. ROCm 6's header lacks it.
extern "C" hsa_status_t hsa_amd_vmem_address_reserve_align(void** result, size_t size, uint64_t,
                                                           uint64_t alignment, uint64_t) {
    size = whole_granules(size);
    *result = reserve(size, std::max<size_t>(alignment, allocation_granule));
    return *result && mprotect(*result, size, read_write) == 0 ? ok : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

hsa_status_t hsa_amd_vmem_address_free(void* pointer, size_t size) {
    return munmap(pointer, size) == 0 ? ok : invalid;
}

// Sharing between processes

hsa_status_t hsa_amd_ipc_memory_create(void* pointer, size_t, hsa_amd_ipc_memory_t* handle) {
    std::lock_guard lock(mutex);
    auto found = allocations.find(static_cast<char*>(pointer));
    if (found == allocations.end()) return invalid;
    Allocation& allocation = found->second;
    if (allocation.file < 0) make_shareable(found->first, allocation);
    return answer(handle, Export{getpid(), allocation.file, allocation.owner->node});
}

hsa_status_t hsa_amd_ipc_memory_attach(const hsa_amd_ipc_memory_t* handle, size_t size, uint32_t count,
                                       const hsa_agent_t* guests, void** result) {
    Export exported;
    std::memcpy(&exported, handle, sizeof exported);
    std::string path = "/proc/" + std::to_string(exported.process) + "/fd/" + std::to_string(exported.file);
    int file = exported.node < agents.size() ? open(path.c_str(), O_RDWR | O_CLOEXEC) : -1;
    if (file < 0) return invalid;
    {
        std::lock_guard lock(mutex);
        char* address = allocate(agents[exported.node], size);
        if (!address) give_up("no room for another process's memory");
        map_file(address, whole_granules(size), file);
        allocations.at(address).file = file;
        *result = address;
    }
    return hsa_amd_agents_allow_access(count, guests, nullptr, *result);
}

hsa_status_t hsa_amd_ipc_memory_detach(void* pointer) { return release(pointer); }

// Another API's memory. Any file that can be mapped stands for a dma-buf. As in AMD's runtime, all of it is
// mapped, whatever size HIP was told, and the descriptor is neither kept nor closed.

hsa_status_t hsa_amd_interop_map_buffer(uint32_t, hsa_agent_t* owner, int file, uint32_t, size_t* size,
                                        void** result, size_t* metadata_size, const void**) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size) return HSA_STATUS_ERROR;
    if ((fcntl(file, F_GETFL) & O_ACCMODE) != O_RDWR) return HSA_STATUS_ERROR;
    std::lock_guard lock(mutex);
    *size = status.st_size;
    if (metadata_size) *metadata_size = 0;
    *result = allocate(object<Agent>(*owner), *size);
    if (!*result) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    map_file(static_cast<char*>(*result), *size, file);
    return ok;
}

hsa_status_t hsa_amd_interop_unmap_buffer(void* pointer) { return release(pointer); }
