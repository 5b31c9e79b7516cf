// The copy engine, which works beside the queues.
#include "signals.h"

using namespace simulator;

namespace {

// Gives `task` to the engine once all of `dependencies` are zero. A copy that waits holds up no other.
void after(std::vector<hsa_signal_t> dependencies, Task task) {
    static Worker& engine = *new Worker;
    if (dependencies.empty()) return engine.post(std::move(task));
    Signal& last = object<Signal>(dependencies.back());
    dependencies.pop_back();
    last.when(is_zero, [=] { engine.post([=] { after(dependencies, task); }); });
}

hsa_status_t submit(uint32_t count, const hsa_signal_t* dependencies, hsa_signal_t completion, Task work) {
    after({dependencies, dependencies + count}, [=] {
        uint64_t start = now();
        work();
        complete(completion, start);
    });
    return ok;
}

}  // namespace

hsa_status_t hsa_memory_copy(void* destination, const void* source, size_t size) {
    std::memcpy(destination, source, size);
    return ok;
}

hsa_status_t hsa_amd_memory_async_copy(void* destination, hsa_agent_t, const void* source, hsa_agent_t,
                                       size_t size, uint32_t count, const hsa_signal_t* dependencies,
                                       hsa_signal_t completion) {
    return submit(count, dependencies, completion, [=] { std::memcpy(destination, source, size); });
}

hsa_status_t hsa_amd_memory_async_copy_on_engine(void* destination, hsa_agent_t to, const void* source,
                                                 hsa_agent_t from, size_t size, uint32_t count,
                                                 const hsa_signal_t* dependencies, hsa_signal_t completion,
                                                 hsa_amd_sdma_engine_id_t, bool) {
    return hsa_amd_memory_async_copy(destination, to, source, from, size, count, dependencies, completion);
}

hsa_status_t hsa_amd_svm_prefetch_async(void*, size_t, hsa_agent_t, uint32_t count,
                                        const hsa_signal_t* dependencies, hsa_signal_t completion) {
    return submit(count, dependencies, completion, [] {});
}

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t, hsa_agent_t, uint32_t* free_engines) {
    *free_engines = HSA_AMD_SDMA_ENGINE_0 | HSA_AMD_SDMA_ENGINE_1;
    return ok;
}

// Only ROCm 7 has this. It prefers none where the two ends are not linked by XGMI.
extern "C" hsa_status_t hsa_amd_memory_get_preferred_copy_engine(hsa_agent_t, hsa_agent_t, uint32_t* engines) {
    *engines = 0;
    return ok;
}

hsa_status_t hsa_amd_profiling_async_copy_enable(bool) { return ok; }
