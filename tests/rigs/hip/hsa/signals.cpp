#include "signals.h"

#include <atomic>

using namespace simulator;

namespace simulator {

Condition comparison(hsa_signal_condition_t relation, int64_t operand, int64_t mask) {
    return [=](int64_t value) {
        value &= mask;
        switch (relation) {
            case HSA_SIGNAL_CONDITION_EQ: return value == operand;
            case HSA_SIGNAL_CONDITION_NE: return value != operand;
            case HSA_SIGNAL_CONDITION_LT: return value < operand;
            default: return value >= operand;
        }
    };
}

void Signal::store(int64_t new_value) {
    std::lock_guard lock(mutex_);
    publish(new_value);
}

void Signal::add(int64_t amount) {
    std::lock_guard lock(mutex_);
    publish(load() + amount);
}

void Signal::wake() {
    std::lock_guard lock(mutex_);
    changed_.notify_all();
}

void Signal::publish(int64_t new_value) {
    __atomic_store_n(&value, new_value, __ATOMIC_RELEASE);
    changed_.notify_all();
    std::erase_if(watchers_, [&](const Watcher& watcher) {
        bool due = watcher.condition(new_value);
        if (due) watcher.task();
        return due;
    });
}

int64_t Signal::wait(const Condition& condition, uint64_t timeout) {
    constexpr uint64_t a_day = 86400 * ticks_per_second;
    auto met = [&] { return condition(load()); };
    std::unique_lock lock(mutex_);
    if (timeout > a_day) {
        changed_.wait(lock, met);
    } else {
        changed_.wait_for(lock, std::chrono::nanoseconds(timeout), met);
    }
    return load();
}

void Signal::when(Condition condition, Task task) {
    std::lock_guard lock(mutex_);
    if (condition(load())) {
        task();
    } else {
        watchers_.push_back({std::move(condition), std::move(task)});
    }
}

// HIP waits for any change only of the signal by which kernels call the host.
std::atomic<Signal*> doorbell;

void interrupt_host() {
    if (Signal* signal = doorbell) signal->wake();
}

void complete(hsa_signal_t completion, uint64_t start) {
    if (!completion.handle) return;
    Signal& signal = object<Signal>(completion);
    signal.start_ts = start;
    signal.end_ts = now();
    signal.add(-1);
}

}  // namespace simulator

namespace {

// HIP may destroy a signal as soon as it sees the value, while whoever changed it still holds its mutex.
// So signals are reused, never freed.
std::mutex spare_mutex;
auto& spare_signals = *new std::deque<Signal*>;

Signal* take_signal() {
    std::lock_guard lock(spare_mutex);
    if (spare_signals.empty()) return new Signal;
    Signal* signal = spare_signals.front();
    spare_signals.pop_front();
    return signal;
}

template <class Times> hsa_status_t read_times(hsa_signal_t signal, Times* times) {
    *times = {object<Signal>(signal).start_ts, object<Signal>(signal).end_ts};
    return ok;
}

}  // namespace

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t, const hsa_agent_t*, hsa_signal_t* result) {
    Signal* signal = take_signal();
    signal->store(value);
    *result = handle_of<hsa_signal_t>(signal);
    return ok;
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t count, const hsa_agent_t* consumers,
                                   uint64_t, hsa_signal_t* result) {
    return hsa_signal_create(value, count, consumers, result);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal) {
    if (!signal.handle) return HSA_STATUS_ERROR_INVALID_SIGNAL;
    std::lock_guard lock(spare_mutex);
    spare_signals.push_back(&object<Signal>(signal));
    return ok;
}

hsa_status_t hsa_amd_signal_value_pointer(hsa_signal_t signal, volatile hsa_signal_value_t** result) {
    *result = &object<Signal>(signal).value;
    return ok;
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t signal) { return object<Signal>(signal).load(); }

void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
    object<Signal>(signal).store(value);
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
    hsa_signal_store_relaxed(signal, value);
}

void hsa_signal_silent_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
    hsa_signal_store_relaxed(signal, value);
}

void hsa_signal_add_relaxed(hsa_signal_t signal, hsa_signal_value_t amount) {
    object<Signal>(signal).add(amount);
}

void hsa_signal_subtract_relaxed(hsa_signal_t signal, hsa_signal_value_t amount) {
    object<Signal>(signal).add(-amount);
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t relation,
                                             hsa_signal_value_t operand, uint64_t timeout, hsa_wait_state_t) {
    if (relation == HSA_SIGNAL_CONDITION_NE) doorbell = &object<Signal>(signal);
    return object<Signal>(signal).wait(comparison(relation, operand), timeout);
}

// As in the real runtime, one thread runs every handler, so one that blocks holds up the rest.
hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t handle, hsa_signal_condition_t relation,
                                          hsa_signal_value_t operand, hsa_amd_signal_handler handler,
                                          void* data) {
    static Worker& handlers = *new Worker;
    Task run = [=] {
        bool again = handler(object<Signal>(handle).load(), data);
        if (again) hsa_amd_signal_async_handler(handle, relation, operand, handler, data);
    };
    object<Signal>(handle).when(comparison(relation, operand), [run] { handlers.post(run); });
    return ok;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t* times) {
    return read_times(signal, times);
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal,
                                                   hsa_amd_profiling_async_copy_time_t* times) {
    return read_times(signal, times);
}
