#include "events.h"

#include "queue.h"

using namespace std::chrono_literals;

void Event::signal() {
    state() = true;
    signaller.reset();
    for (Queue* queue : sleepers) queue->wake();
    sleepers.clear();
    progress.notify_all();
}

void Event::hurry() {
    if (auto queue = signaller.lock()) queue->hurry(signaller_position);
}

void wait_on_host(uint64_t timeout, const std::function<bool()>& done) {
    auto deadline = Clock::now() + std::chrono::nanoseconds(std::min<uint64_t>(timeout, INT64_MAX / 2));
    for (require_not_lost(); !done(); require_not_lost()) {
        if (Clock::now() >= deadline) throw Status{ZE_RESULT_NOT_READY};
        // Another process's signal wakes nobody.
        progress.wait_until(driver_lock, std::min(deadline, Clock::now() + 5ms));
    }
}

namespace {

void create_pool(ze_context_handle_t context, const ze_event_pool_desc_t* desc, uint32_t, ze_device_handle_t*,
                 ze_event_pool_handle_t* out) {
    get<Context>(context);
    check_structure(desc, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
    require(desc->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE, "only host-visible pools are simulated");
    auto pool = std::make_shared<EventPool>();
    pool->ipc = desc->flags & ZE_EVENT_POOL_FLAG_IPC;
    if (pool->ipc) require_modern();
    pool->states = std::make_unique<Pages>(desc->count);
    publish(out, pool);
}

template <bool imported>
void release_pool(ze_event_pool_handle_t handle) {
    auto pool = get<EventPool>(handle);
    require(pool->imported == imported, "a pool from another process is closed, and any other destroyed");
    require(pool->taken.empty(), "a pool was released before its events");
    destroy_handle(handle);
}

void export_pool(ze_event_pool_handle_t handle, ze_ipc_event_pool_handle_t* out) {
    auto pool = get<EventPool>(handle);
    require(pool->ipc, "the pool was not created for IPC");
    write_ticket(out, pool->states->share());
}

void import_pool(ze_context_handle_t context, ze_ipc_event_pool_handle_t handle,
                 ze_event_pool_handle_t* out) {
    get<Context>(context);
    auto pool = std::make_shared<EventPool>();
    pool->states = std::make_unique<Pages>(read_ticket(handle));
    pool->ipc = pool->imported = true;
    publish(out, pool);
}

void create_event(ze_event_pool_handle_t pool, const ze_event_desc_t* desc, ze_event_handle_t* out) {
    check_structure(desc, ZE_STRUCTURE_TYPE_EVENT_DESC);
    auto event = std::make_shared<Event>();
    event->pool = get<EventPool>(pool);
    event->index = desc->index;
    event->flushes_to_host = desc->signal & ZE_EVENT_SCOPE_FLAG_HOST;
    require(desc->index < event->pool->states->size, "an event's index is beyond its pool");
    require(event->pool->taken.insert(desc->index).second, "two events have one index");
    // As in Intel's driver, only an imported event keeps the state that it finds.
    if (!event->pool->imported) event->state() = false;
    publish(out, event);
}

void destroy_event(ze_event_handle_t handle) {
    auto event = get<Event>(handle);
    destroy_handle(handle);
    event->pool->taken.erase(event->index);
}

void host_signal(ze_event_handle_t handle) {
    auto event = get<Event>(handle);
    require(!event->is_counter, "the host signals an event that an in-order list has signalled");
    event->signal();
    event->seen_signalled = true;
}

void host_reset(ze_event_handle_t handle) {
    auto event = get<Event>(handle);
    require(event->queued == 0, "an event was reset while a queued command signals it or waits for it");
    event->state() = event->seen_signalled = false;
}

void host_synchronize(ze_event_handle_t handle, uint64_t timeout) {
    auto event = get<Event>(handle);
    require(event->flushes_to_host, "the host waits for an event whose signal does not have host scope");
    if (timeout) event->hurry();  // so a program's housekeeping leaves the work deferred
    bool is_believed = event->seen_signalled && !event->pool->imported;
    wait_on_host(timeout, [&] { return is_believed || event->state(); });
    event->seen_signalled = true;
}

void query_status(ze_event_handle_t handle) { host_synchronize(handle, 0); }

}  // namespace

ENTRY_POINTS(EventPool, event_pool) {
    table.pfnCreate = entry<create_pool>;
    table.pfnDestroy = entry<release_pool<false>>;
    table.pfnGetIpcHandle = entry<export_pool>;
    table.pfnOpenIpcHandle = entry<import_pool>;
    table.pfnCloseIpcHandle = entry<release_pool<true>>;
}

ENTRY_POINTS(Event, event) {
    table.pfnCreate = entry<create_event>;
    table.pfnDestroy = entry<destroy_event>;
    table.pfnHostSignal = entry<host_signal>;
    table.pfnHostReset = entry<host_reset>;
    table.pfnHostSynchronize = entry<host_synchronize>;
    table.pfnQueryStatus = entry<query_status>;
}
