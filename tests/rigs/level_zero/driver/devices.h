// The simulated devices and their limits.
#pragma once

#include <set>

#include "rig.h"

constexpr uint64_t TOTAL_MEMORY = 8ull << 30;
constexpr uint64_t MAX_ALLOCATION = (4ull << 30) - 8192;
constexpr uint32_t MAX_GROUP_SIZE = 1024;
constexpr uint32_t MAX_SHARED_MEMORY = 64 << 10;
constexpr uint32_t SUBGROUP_SIZE = 32;
constexpr uint32_t SUBSLICES = 4;  // each holds one group of a cooperative kernel

// The copy engine comes first, so that a program which takes group 0 without asking is found out.
enum QueueGroup : uint32_t { COPY_GROUP, COMPUTE_GROUP, GROUP_COUNT };
constexpr uint32_t QUEUES_PER_GROUP = 2;

inline size_t max_fill_pattern(uint32_t group) { return group == COMPUTE_GROUP ? SIZE_MAX : 1; }

class Queue;

struct Device : Object {
    ze_device_handle_t handle;
    uint32_t index;
    uint64_t allocated = 0;
    std::set<std::shared_ptr<Queue>> queues;
};

struct Context : Object {};

uint64_t device_ticks();
