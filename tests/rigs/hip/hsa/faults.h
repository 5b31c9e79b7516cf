// What AMD's runtime does when a kernel touches memory that is not mapped for it.
#pragma once

#include "agents.h"

namespace simulator {

// Ends the process, unless a handler of HIP's takes the fault. Then the kernel never goes on.
[[noreturn]] void memory_fault(const Agent& agent, const std::string& detail);

bool a_kernel_is_stuck();

}  // namespace simulator
