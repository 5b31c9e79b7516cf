#include "queue.h"

#include <thread>

#include "faults.h"

using namespace std::chrono_literals;

static const std::chrono::milliseconds delay(setting("RIG_ZE_DELAY_MS", 20));

std::shared_ptr<Queue> Queue::start() {
    auto queue = std::make_shared<Queue>();
    DeviceThreads marked;
    std::thread([queue] { queue->serve(); }).detach();
    return queue;
}

void Queue::stop() {
    stopped = true;
    wake();
}

void Queue::submit(Command command) {
    require_not_lost();
    for (auto& object : command.uses) require(!object->destroyed, "a command uses something that is gone");
    command.position = ++submitted;
    command.due = Clock::now() + delay;
    if (auto& event = command.signal) {
        require(!event->state() && event->signaller.expired(), "an event is signalled again without a reset");
        event->is_counter |= !event->pool->ipc;
        event->signaller = weak_from_this();
        event->signaller_position = command.position;
    }
    for (auto& object : command.uses) {
        object->queued++;
        object->on_submit();
    }
    commands.push_back(std::move(command));
    if (commands.size() == 1) wake();
}

void Queue::synchronize(uint64_t timeout) {
    uint64_t last = submitted;
    if (timeout) hurry(last);
    wait_on_host(timeout, [&] { return idle() || commands.front().position > last; });
}

void Queue::hurry(uint64_t position) {
    if (position <= hurried) return;
    hurried = position;
    wake();
}

void Queue::serve() {
    std::lock_guard held(driver_lock);
    while (!stopped && !devices_lost) {
        waits_for_another_process = false;
        auto next = commands.begin();
        bool is_ready = !idle() && can_start(*next);
        if (waits_for_another_process) {
            changed.wait_for(driver_lock, 1ms);
        } else if (!is_ready) {
            changed.wait(driver_lock);
        } else if (next->deferred && next->position > hurried && Clock::now() < next->due) {
            changed.wait_until(driver_lock, next->due);
        } else {
            run(*next);
        }
    }
}

bool Queue::can_start(Command& command) {
    bool ready = true;
    for (auto& event : command.waits) {
        if (event->state()) continue;
        ready = false;
        if (command.position <= hurried) event->hurry();
        if (event->pool->ipc) {
            waits_for_another_process = true;
        } else {
            event->sleepers.insert(this);
        }
    }
    if (ready && command.condition) {
        ready = command.condition();
        waits_for_another_process = !ready;
        if (ready) command.condition = nullptr;
    }
    return ready;
}

void Queue::run(Command& command) {
    for (auto& object : command.uses) object->on_run(1);
    if (command.work) {
        Unlocked unlocked;
        command.work();
    }
    for (auto& object : command.uses) {
        object->on_run(-1);
        object->queued--;
    }
    if (command.signal) command.signal->signal();
    commands.pop_front();
    if (idle() || commands.front().position > hurried) progress.notify_all();
}
