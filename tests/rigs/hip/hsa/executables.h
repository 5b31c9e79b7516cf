// Loaded code objects, and the kernels in them.
#pragma once

#include <functional>

#include "agents.h"
#include "metadata.h"

namespace simulator {

// One launch, as HIP wrote it to a queue.
struct Dispatch {
    const Agent& agent;
    const hsa_kernel_dispatch_packet_t& packet;
    bool cooperative;
};

struct Kernel {
    // Takes the address of each argument. Returns what the queue's error handler is to hear.
    using Body = std::function<hsa_status_t(const Dispatch&, const KernelLayout&, void** arguments)>;

    KernelLayout layout;
    Body body;

    hsa_status_t run(const Dispatch& dispatch) const;
};

// The kernel that a packet names.
inline const Kernel& kernel_at(uint64_t kernel_object) { return *reinterpret_cast<Kernel*>(kernel_object); }

// A stand-in for one of the kernels with which HIP copies, fills and waits. Empty for any other name.
Kernel::Body builtin_kernel(const std::string& name);

}  // namespace simulator
