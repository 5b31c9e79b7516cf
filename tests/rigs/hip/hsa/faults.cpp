#include "faults.h"

#include <unistd.h>

#include <atomic>

using namespace simulator;

namespace {

hsa_amd_system_event_callback_t handler;
void* handler_data;
std::atomic<bool> stuck;

}  // namespace

void simulator::memory_fault(const Agent& agent, const std::string& detail) {
    hsa_amd_event_t event{HSA_AMD_GPU_MEMORY_FAULT_EVENT};
    event.memory_fault = {handle_of<hsa_agent_t>(&agent), 0, HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT};
    stuck = true;
    if (handler && handler(&event, handler_data) == ok) {
        for (;;) pause();
    }
    std::fprintf(stderr, "Memory access fault by GPU node-%u: %s\n", agent.node, detail.c_str());
    std::abort();
}

bool simulator::a_kernel_is_stuck() { return stuck; }

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t callback, void* data) {
    handler = callback;
    handler_data = data;
    return ok;
}
