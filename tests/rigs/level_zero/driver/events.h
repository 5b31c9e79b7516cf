// Events and their pools.
#pragma once

#include <atomic>
#include <functional>
#include <set>

#include "pages.h"

class Queue;

struct EventPool : Object {
    std::unique_ptr<Pages> states;  // a byte for each event
    std::set<uint32_t> taken;
    bool ipc = false;
    bool imported = false;
};

struct Event : Object {
    std::shared_ptr<EventPool> pool;
    uint32_t index;
    bool flushes_to_host;
    bool is_counter = false;  // what Intel's driver makes of an event that an in-order list signals
    bool seen_signalled = false;  // Intel's handle remembers that, until a reset through the same handle

    std::weak_ptr<Queue> signaller;  // the queue that is yet to signal it
    uint64_t signaller_position = 0;
    std::set<Queue*> sleepers;  // queues that stand waiting for it

    std::atomic<bool>& state() { return reinterpret_cast<std::atomic<bool>*>(pool->states->start)[index]; }
    void signal();
    void hurry();  // somebody waits for it
};

// Waits on the host for `timeout` nanoseconds, and throws "not ready" or "device lost".
void wait_on_host(uint64_t timeout, const std::function<bool()>& done);
