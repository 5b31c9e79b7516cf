// Signals: the counters through which the host, queues and copy engines wait for each other.
#pragma once

#include <hsa/amd_hsa_signal.h>

#include <vector>

#include "common.h"
#include "worker.h"

namespace simulator {

using Condition = std::function<bool(int64_t value)>;

Condition comparison(hsa_signal_condition_t relation, int64_t operand, int64_t mask = -1);
inline bool is_zero(int64_t value) { return value == 0; }

// HIP knows the layout of the base, and reads it through the handle.
class Signal : public amd_signal_t {
public:
    Signal() : amd_signal_t{} {
        kind = AMD_SIGNAL_KIND_USER;
        event_mailbox_ptr = reinterpret_cast<uint64_t>(&mailbox_);  // or a kernel would send no interrupt
    }

    int64_t load() const { return __atomic_load_n(&value, __ATOMIC_ACQUIRE); }
    void store(int64_t new_value);
    void add(int64_t amount);
    void wake();

    // Returns the value that met the condition, or the latest when the time is up.
    int64_t wait(const Condition& condition, uint64_t timeout = UINT64_MAX);

    // Runs `task` once, when the condition holds. It must be brief and leave this signal alone.
    void when(Condition condition, Task task);

private:
    struct Watcher {
        Condition condition;
        Task task;
    };

    void publish(int64_t new_value);

    uint64_t mailbox_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Watcher> watchers_;
};

// A kernel has changed some signal's value by itself.
void interrupt_host();

// Reports the end of work that began at `start`. The handle may be null.
void complete(hsa_signal_t completion, uint64_t start);

}  // namespace simulator
