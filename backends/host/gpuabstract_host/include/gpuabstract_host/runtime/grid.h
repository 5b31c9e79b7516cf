// The barrier of a cooperative launch, each of whose blocks has a system thread of its own.
#pragma once

#include <pthread.h>
#include <sched.h>

#include "../block.h"

namespace gpuabstract {
namespace {

// On the stack of the block that arrived first, which leaves last.
struct GridMeeting {
    const abi::Launch* launch;
    const abi::Fault* fault;
    u64 arrived, gone;
    GridMeeting* next;
};

pthread_mutex_t meetings_lock = PTHREAD_MUTEX_INITIALIZER;
GridMeeting* open_meetings;

}  // namespace

void meet_grid() {
    const u32* grid = block_.launch->shape.grid;
    const u64 blocks = u64(grid[0]) * grid[1] * grid[2];
    GridMeeting own = {block_.launch, block_.worker->device->fault};
    const auto is_sound = [&] { return !__atomic_load_n(&own.fault->state, __ATOMIC_RELAXED); };
    const auto wait_until = [&](auto condition) {
        while (is_sound() && !condition()) {
            pthread_mutex_unlock(&meetings_lock);
            sched_yield();
            pthread_mutex_lock(&meetings_lock);
        }
    };
    const auto link_to_open_meeting = [&] {
        GridMeeting** link = &open_meetings;
        while (*link && (*link)->launch != own.launch) link = &(*link)->next;
        return link;
    };

    if constexpr (is_checked) hooks.awaiting_grid();
    pthread_mutex_lock(&meetings_lock);
    GridMeeting** link = link_to_open_meeting();
    GridMeeting* meeting = *link ? *link : *link = &own;
    if (++meeting->arrived == blocks) *link = meeting->next;
    wait_until([&] { return meeting->arrived == blocks; });
    if (is_sound()) ++meeting->gone;
    if (meeting == &own) {
        wait_until([&] { return own.gone == blocks; });
        if (*(link = link_to_open_meeting()) == &own) *link = own.next;  // after a fault
    }
    pthread_mutex_unlock(&meetings_lock);
    if (!is_sound()) give_up_core();
    if constexpr (is_checked) hooks.grid_met();
}

}  // namespace gpuabstract
