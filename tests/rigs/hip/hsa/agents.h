// The machine: one CPU and two GPUs of different families.
#pragma once

#include <array>

#include "common.h"

namespace simulator {

struct Agent {
    uint32_t node;
    const char* name;
    const char* target;  // empty for the CPU
    uint32_t wavefront_size;
    uint32_t simds_per_compute_unit;
    std::array<uint8_t, 2> machines;  // that it runs, as an ELF header's flags name them: its own and a generic one

    bool is_gpu() const { return *target != '\0'; }
};

inline constexpr std::array<Agent, 3> agents{{
    {0, "CPU", "", 0, 0, {}},
    {1, "Simulated AMD Instinct", "gfx90a:sramecc+:xnack-", 64, 4, {0x3f, 0x3f}},
    {2, "Simulated AMD Radeon", "gfx1100", 32, 2, {0x41, 0x54}},
}};

// Pages are committed when they are first written.
constexpr size_t memory_per_agent = size_t{16} << 30;

}  // namespace simulator
