// Hardware queues. Each has a thread that works through the packets which HIP writes to its ring.
#include <hsa/amd_hsa_queue.h>

#include <atomic>
#include <future>

#include "executables.h"
#include "faults.h"
#include "signals.h"

using namespace simulator;

namespace {

union alignas(64) Packet {
    uint16_t header;
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
    hsa_amd_barrier_value_packet_t value_barrier;

    unsigned type() const { return __atomic_load_n(&header, __ATOMIC_ACQUIRE) & 0xff; }
};

using ErrorHandler = void (*)(hsa_status_t, hsa_queue_t*, void*);

// A queue's thread outlives it. One that ended would make the C library free the stacks of other ended
// threads, and at exit HIP still asks after one of those.
std::mutex spare_mutex;
auto& spare_workers = *new std::vector<Worker*>;

Worker* take_worker() {
    std::lock_guard lock(spare_mutex);
    if (spare_workers.empty()) return new Worker;
    Worker* worker = spare_workers.back();
    spare_workers.pop_back();
    return worker;
}

class Queue : public amd_queue_t {
public:
    Queue(const Agent& agent, uint32_t size, hsa_queue_type32_t type, ErrorHandler on_error, void* data)
        : amd_queue_t{}, agent_(agent), on_error_(on_error), error_data_(data), ring_(size) {
        for (Packet& packet : ring_) packet.header = HSA_PACKET_TYPE_INVALID;
        hsa_queue.type = type;
        hsa_queue.features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH;
        hsa_queue.base_address = ring_.data();
        hsa_queue.size = size;
        hsa_queue.doorbell_signal = handle_of<hsa_signal_t>(&doorbell_);
        worker_->post([this, served = served_] {
            serve();
            served->set_value();
        });
    }

    ~Queue() {
        stopping_ = true;
        doorbell_.store(-1);
        served_->get_future().wait();
        std::lock_guard lock(spare_mutex);
        spare_workers.push_back(worker_);
    }

    static Queue& from(const hsa_queue_t* queue) {
        return static_cast<Queue&>(*reinterpret_cast<amd_queue_t*>(const_cast<hsa_queue_t*>(queue)));
    }

private:
    void serve() {
        for (uint64_t index = 0;; ++index) {
            Packet& slot = ring_[index % ring_.size()];
            doorbell_.wait([&](int64_t) { return stopping_ || slot.type() != HSA_PACKET_TYPE_INVALID; });
            if (stopping_) return;
            Packet packet = slot;
            wait_for_dependencies(packet);
            uint64_t start = now();
            if (packet.type() == HSA_PACKET_TYPE_KERNEL_DISPATCH && !run(packet.dispatch)) return;
            slot.header = HSA_PACKET_TYPE_INVALID;
            __atomic_store_n(&read_dispatch_id, index + 1, __ATOMIC_RELEASE);
            complete(packet.dispatch.completion_signal, start);  // every type has it in the same place
        }
    }

    static void wait_for_dependencies(const Packet& packet) {
        switch (packet.type()) {
            case HSA_PACKET_TYPE_KERNEL_DISPATCH: break;
            case HSA_PACKET_TYPE_BARRIER_AND:
                for (hsa_signal_t signal : packet.barrier.dep_signal) {
                    if (signal.handle) object<Signal>(signal).wait(is_zero);
                }
                break;
            case HSA_PACKET_TYPE_VENDOR_SPECIFIC: wait_for_value(packet.value_barrier); break;
            default: give_up("packets of type " + std::to_string(packet.type()) + " are not simulated");
        }
    }

    static void wait_for_value(const hsa_amd_barrier_value_packet_t& barrier) {
        if (!barrier.signal.handle) return;
        auto relation = static_cast<hsa_signal_condition_t>(barrier.cond);
        const Condition met = comparison(relation, barrier.value, barrier.mask);
        // The hardware polls, and so notices a plain store to signal memory.
        while (!met(object<Signal>(barrier.signal).wait(met, ticks_per_second / 1000))) continue;
    }

    // As on hardware, a fault stops the queue for good and goes to the handler that HIP gave.
    bool run(const hsa_kernel_dispatch_packet_t& packet) {
        const Kernel& kernel = kernel_at(packet.kernel_object);
        hsa_status_t status = kernel.run({agent_, packet, hsa_queue.type == HSA_QUEUE_TYPE_COOPERATIVE});
        if (status != ok) on_error_(status, &hsa_queue, error_data_);
        return status == ok;
    }

    const Agent& agent_;
    ErrorHandler on_error_;
    void* error_data_;
    std::vector<Packet> ring_;
    Signal doorbell_;
    std::atomic<bool> stopping_ = false;
    std::shared_ptr<std::promise<void>> served_ = std::make_shared<std::promise<void>>();
    Worker* worker_ = take_worker();
};

}  // namespace

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              ErrorHandler on_error, void* data, uint32_t, uint32_t, hsa_queue_t** result) {
    *result = &(new Queue(object<Agent>(agent), size, type, on_error, data))->hsa_queue;
    return ok;
}

hsa_status_t hsa_queue_destroy(hsa_queue_t* queue) {
    if (!a_kernel_is_stuck()) delete &Queue::from(queue);
    return ok;
}

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t* queue, uint64_t count) {
    return __atomic_fetch_add(&Queue::from(queue).write_dispatch_id, count, __ATOMIC_ACQ_REL);
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t* queue) {
    return __atomic_load_n(&Queue::from(queue).write_dispatch_id, __ATOMIC_ACQUIRE);
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t* queue) {
    return __atomic_load_n(&Queue::from(queue).read_dispatch_id, __ATOMIC_ACQUIRE);
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t* queue) {
    return hsa_queue_load_read_index_scacquire(queue);
}

hsa_status_t hsa_amd_queue_set_priority(hsa_queue_t*, hsa_amd_queue_priority_t) { return ok; }
hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t*, int) { return ok; }
