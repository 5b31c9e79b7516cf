// What the system and its agents say about themselves.
#include "agents.h"

#include "memory.h"

using namespace simulator;

namespace {

// Few, because a cooperative launch runs every block that would fit on them at once.
constexpr uint32_t compute_units = 4;

constexpr int scratch_limit_max = 0xA116;  // an attribute that ROCm 6's headers lack

std::string isa_name(const Agent& agent) { return std::string("amdgcn-amd-amdhsa--") + agent.target; }

hsa_status_t describe_identity(const Agent& agent, int attribute, void* result) {
    switch (attribute) {
        case HSA_AGENT_INFO_DEVICE:
            return answer(result, agent.is_gpu() ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
        case HSA_AGENT_INFO_NAME:
        case HSA_AMD_AGENT_INFO_PRODUCT_NAME: return answer_text(result, agent.name);
        case HSA_AMD_AGENT_INFO_UUID:
            return answer_text(result, "GPU-0123456789abcde" + std::to_string(agent.node));
        case HSA_AMD_AGENT_INFO_DRIVER_NODE_ID:
        case HSA_AMD_AGENT_INFO_CHIP_ID: return answer(result, agent.node);
        case HSA_AMD_AGENT_INFO_BDFID: return answer<uint32_t>(result, (0xc0 + agent.node) << 8 | 3 << 3);
        case HSA_AMD_AGENT_INFO_DOMAIN: return answer<uint32_t>(result, 2);
        case HSA_AMD_AGENT_INFO_ASIC_REVISION: return answer<uint32_t>(result, 0);
        case HSA_AGENT_INFO_PROFILE: return answer(result, HSA_PROFILE_BASE);
        case HSA_AGENT_INFO_VERSION_MAJOR:
        case HSA_AGENT_INFO_VERSION_MINOR: return answer<uint16_t>(result, 1);
        case HSA_AGENT_INFO_EXTENSIONS: return answer(result, std::array<uint8_t, 128>{});
        default: return invalid;
    }
}

hsa_status_t describe_processor(const Agent& agent, int attribute, void* result) {
    switch (attribute) {
        case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
        case HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT: return answer(result, compute_units);
        case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU: return answer(result, agent.simds_per_compute_unit);
        case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: return answer<uint32_t>(result, 32);
        case HSA_AGENT_INFO_WAVEFRONT_SIZE: return answer(result, agent.wavefront_size);
        case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: return answer<uint32_t>(result, 1024);
        case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
            return answer(result, std::array<uint16_t, 3>{1024, 1024, 1024});
        case HSA_AGENT_INFO_QUEUE_MAX_SIZE: return answer<uint32_t>(result, 16384);
        case HSA_AMD_AGENT_INFO_NUM_XCC: return answer<uint32_t>(result, 1);
        case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES: return answer(result, true);
        case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY: return answer<uint32_t>(result, 1700);
        case HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY: return answer(result, ticks_per_second);
        default: return invalid;
    }
}

hsa_status_t describe_memory(const Agent& agent, int attribute, void* result) {
    static uint32_t flush_registers[2];
    switch (attribute) {
        case HSA_AMD_AGENT_INFO_MEMORY_AVAIL: return answer<uint64_t>(result, available_memory(agent));
        case HSA_AGENT_INFO_CACHE_SIZE: return answer(result, std::array<uint32_t, 4>{16 << 10, 8 << 20});
        case scratch_limit_max: return answer<uint64_t>(result, 1 << 30);
        case HSA_AMD_AGENT_INFO_CACHELINE_SIZE: return answer<uint32_t>(result, 64);
        case HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY: return answer<uint32_t>(result, 1600);
        case HSA_AMD_AGENT_INFO_MEMORY_WIDTH: return answer<uint32_t>(result, 4096);
        case HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES: return answer(result, std::array<uint8_t, 8>{});
        case HSA_AMD_AGENT_INFO_NUM_SDMA_ENG: return answer<uint32_t>(result, 2);
        case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: return answer(result, false);
        case HSA_AMD_AGENT_INFO_HDP_FLUSH:
            return answer(result, hsa_amd_hdp_flush_t{&flush_registers[0], &flush_registers[1]});
        default: return invalid;
    }
}

bool has_started = false;

}  // namespace

hsa_status_t hsa_init() {
    has_started = true;
    return ok;
}

hsa_status_t hsa_shut_down() { return ok; }

hsa_status_t hsa_status_string(hsa_status_t status, const char** text) {
    *text = status == HSA_STATUS_ERROR_EXCEPTION ? "HSA_STATUS_ERROR_EXCEPTION" : "an HSA error";
    return ok;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void* result) {
    if (!has_started) return HSA_STATUS_ERROR_NOT_INITIALIZED;
    switch (attribute) {
        case HSA_SYSTEM_INFO_TIMESTAMP: return answer(result, now());
        case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: return answer(result, ticks_per_second);
        case HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED: return answer(result, true);
        case HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT:
        case HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED: return answer(result, false);
        default: return invalid;
    }
}

hsa_status_t hsa_system_get_major_extension_table(uint16_t, uint16_t, size_t size, void* table) {
    std::memset(table, 0, size);
    return ok;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void*), void* data) {
    for (const Agent& agent : agents) {
        if (hsa_status_t status = visit(handle_of<hsa_agent_t>(&agent), data)) return status;
    }
    return ok;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void* result) {
    for (auto describe : {describe_identity, describe_processor, describe_memory}) {
        if (describe(object<Agent>(agent), attribute, result) == ok) return ok;
    }
    return invalid;
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*visit)(hsa_isa_t, void*), void* data) {
    return visit({agent.handle}, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void* result) {
    std::string name = isa_name(object<Agent>(isa));
    switch (attribute) {
        case HSA_ISA_INFO_NAME_LENGTH: return answer<uint32_t>(result, name.size() + 1);
        case HSA_ISA_INFO_NAME: return answer_text(result, name);
        default: return invalid;
    }
}
