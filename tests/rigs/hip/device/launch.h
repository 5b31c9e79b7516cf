// Runs a kernel's workgroups.
#pragma once

#include <atomic>

#include "../hsa/executables.h"
#include "wave.h"

namespace simulator {

struct Launch {
    const Dispatch& dispatch;
    Function& kernel;
    std::vector<Word> parameters;
    const char* hidden_arguments;
    size_t shared_bytes;
    unsigned width = dispatch.agent.wavefront_size;
    size_t grid_barrier_size = 0;  // in wavefronts
    std::atomic<uint64_t> started = 0;
    std::atomic<bool> has_trapped = false;

    hsa_status_t run();
};

struct Workgroup {
    Launch* launch;
    uint32_t id[3];
    size_t shared_bytes;
    std::vector<char> shared;
    std::vector<Wave*> waves;
};

}  // namespace simulator
