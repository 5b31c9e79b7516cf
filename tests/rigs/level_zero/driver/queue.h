// Runs an immediate list's commands in order on a thread, as late as the rules allow.
//
// Work on memory is held back until the host waits for it, directly or through events, or until
// RIG_ZE_DELAY_MS have passed. So where a dependency is missing, the consumer runs before the producer.
#pragma once

#include <chrono>
#include <list>

#include "devices.h"
#include "events.h"

using Clock = std::chrono::steady_clock;

struct Command {
    std::function<void()> work;  // runs without the lock
    std::function<bool()> condition;  // asked until it says once that the command may start
    bool deferred = true;
    std::vector<std::shared_ptr<Event>> waits;
    std::shared_ptr<Event> signal;
    std::vector<std::shared_ptr<Object>> uses;  // all that must outlive it, events included

    uint64_t position = 0;
    Clock::time_point due;
};

class Queue : public std::enable_shared_from_this<Queue> {
public:
    static std::shared_ptr<Queue> start();
    void stop();

    void submit(Command command);
    void synchronize(uint64_t timeout);
    void hurry(uint64_t position);  // stop holding back the commands up to this one
    void wake() { changed.notify_one(); }
    bool idle() const { return commands.empty(); }

private:
    void serve();
    bool can_start(Command& command);
    void run(Command& command);

    std::list<Command> commands;
    uint64_t submitted = 0;
    uint64_t hurried = 0;
    bool waits_for_another_process = false;
    bool stopped = false;
    std::condition_variable_any changed;
};
