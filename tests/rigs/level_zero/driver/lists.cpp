// Command lists: each append is checked, then queued (an immediate list) or kept (a regular one).
#include "faults.h"
#include "memory.h"
#include "modules.h"
#include "semaphores.h"

namespace {

struct List : Object {
    std::shared_ptr<Device> device;
    uint32_t group;
    std::shared_ptr<Queue> queue;  // of an immediate list
    std::vector<Command> recorded;
    bool closed = false;
};

// The three parameters with which most appends end.
struct Order {
    ze_event_handle_t signal;
    uint32_t wait_count;
    ze_event_handle_t* waits;
};

void append(List& list, Command command, Order order) {
    require(!list.closed, "the list is closed");
    for (uint32_t i = 0; i < order.wait_count; i++) {
        auto event = get<Event>(order.waits[i]);
        command.uses.push_back(event);
        if (!(list.queue && event->seen_signalled)) command.waits.push_back(event);
    }
    if (order.signal) command.uses.push_back(command.signal = get<Event>(order.signal));
    command.uses.erase(std::remove(command.uses.begin(), command.uses.end(), nullptr), command.uses.end());
    if (list.queue) {
        list.queue->submit(std::move(command));
    } else {
        list.recorded.push_back(std::move(command));
    }
}

Command barrier() { return {.deferred = false}; }

std::shared_ptr<List> new_list(ze_context_handle_t context, ze_device_handle_t device, uint32_t group,
                               bool in_order) {
    get<Context>(context);
    require(group < GROUP_COUNT, "there is no such queue group");
    require(in_order, "only in-order lists are simulated");
    auto list = std::make_shared<List>();
    list->device = get<Device>(device);
    list->group = group;
    return list;
}

void create(ze_context_handle_t context, ze_device_handle_t device, const ze_command_list_desc_t* desc,
            ze_command_list_handle_t* out) {
    check_structure(desc, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC);
    bool in_order = desc->flags & ZE_COMMAND_LIST_FLAG_IN_ORDER;
    publish(out, new_list(context, device, desc->commandQueueGroupOrdinal, in_order));
}

void create_immediate(ze_context_handle_t context, ze_device_handle_t device,
                      const ze_command_queue_desc_t* desc, ze_command_list_handle_t* out) {
    check_structure(desc, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
    require(desc->index < QUEUES_PER_GROUP, "there is no such queue in the group");
    require(desc->mode == ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS, "only asynchronous lists are simulated");
    auto list = new_list(context, device, desc->ordinal, desc->flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER);
    catch_faults();
    list->queue = Queue::start();
    list->device->queues.insert(list->queue);
    publish(out, list);
}

void close_list(ze_command_list_handle_t handle) { get<List>(handle)->closed = true; }

void destroy(ze_command_list_handle_t handle) {
    if (auto queue = get<List>(handle)->queue) {
        require(queue->idle() || devices_lost, "a list was destroyed before its work ended");
        queue->stop();
        get<List>(handle)->device->queues.erase(queue);
    }
    destroy_handle(handle);
}

void synchronize(ze_command_list_handle_t handle, uint64_t timeout) {
    auto queue = get<List>(handle)->queue;
    require(queue != nullptr, "only an immediate list can be synchronized");
    queue->synchronize(timeout);
}

void append_barrier(ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t count,
                    ze_event_handle_t* waits) {
    append(*get<List>(list), barrier(), {signal, count, waits});
}

void append_timestamp(ze_command_list_handle_t handle, uint64_t* out, ze_event_handle_t signal,
                      uint32_t count, ze_event_handle_t* waits) {
    auto list = get<List>(handle);
    auto memory = use_memory(*list->device, out, sizeof *out);
    require(memory && uintptr_t(out) % 8 == 0, "a timestamp needs aligned memory from the driver");
    Command command{.work = [out] { *out = device_ticks(); }, .deferred = false, .uses = {memory}};
    append(*list, command, {signal, count, waits});
}

// On a discrete GPU, Intel's driver waits for the list and then does a small copy on the calling thread.
bool is_copied_by_caller(void* to, const void* from, size_t size, Order order) {
    auto is_on_device = [](auto memory) { return memory && memory->type == ZE_MEMORY_TYPE_DEVICE; };
    auto target = find_allocation(to), source = find_allocation(from);
    bool is_upload = is_on_device(target);
    if (is_upload == is_on_device(source)) return false;
    auto other = is_upload ? source : target;
    if (!other) return size <= (is_upload ? 4 << 20 : 1 << 10);
    auto is_seen = [](auto event) { return get<Event>(event)->seen_signalled; };
    return other->type == ZE_MEMORY_TYPE_HOST && size <= (is_upload ? 50 << 10 : 128) &&
           std::all_of(order.waits, order.waits + order.wait_count, is_seen);
}

void append_copy(ze_command_list_handle_t handle, void* to, const void* from, size_t size,
                 ze_event_handle_t signal, uint32_t count, ze_event_handle_t* waits) {
    auto list = get<List>(handle);
    uintptr_t distance = std::max(uintptr_t(to), uintptr_t(from)) - std::min(uintptr_t(to), uintptr_t(from));
    require(size > 0 && distance >= size, "a copy is empty, or its ranges overlap");
    Command command{.work = [=] { memcpy(to, from, size); }};
    command.uses = {use_memory(*list->device, to, size), use_memory(*list->device, from, size)};
    bool blocks = list->queue && is_copied_by_caller(to, from, size, {signal, count, waits});
    append(*list, command, {signal, count, waits});
    if (blocks) list->queue->synchronize(UINT64_MAX);
}

void append_fill(ze_command_list_handle_t handle, void* to, const void* pattern, size_t unit, size_t size,
                 ze_event_handle_t signal, uint32_t count, ze_event_handle_t* waits) {
    auto list = get<List>(handle);
    require(unit && (unit & (unit - 1)) == 0, "a fill's pattern must be a power of two long");
    require(unit <= max_fill_pattern(list->group), "a fill's pattern is too long for the queue group");
    require(size > 0 && (uintptr_t(to) | size) % unit == 0, "a fill is empty, or not aligned to its pattern");
    require(size <= UINT32_MAX, "Intel's driver finds the last bytes of a fill by an offset of 32 bits");
    Command command{.uses = {use_memory(*list->device, to, size)}};
    require(command.uses[0] != nullptr, "a fill needs memory from the driver");
    std::string item(static_cast<const char*>(pattern), unit);
    command.work = [start = static_cast<char*>(to), item, size] {
        size_t filled = item.copy(start, item.size());
        for (; filled < size; filled *= 2) memcpy(start + filled, start, std::min(filled, size - filled));
    };
    append(*list, command, {signal, count, waits});
}

template <bool cooperative>
void append_launch(ze_command_list_handle_t handle, ze_kernel_handle_t kernel, const ze_group_count_t* groups,
                   ze_event_handle_t signal, uint32_t count, ze_event_handle_t* waits) {
    auto list = get<List>(handle);
    require(list->group == COMPUTE_GROUP, "a kernel was launched on a copy engine");
    if (cooperative) {
        require(profile.modern, "this driver lacks cooperative kernels");
        uint64_t total = uint64_t(groups->groupCountX) * groups->groupCountY * groups->groupCountZ;
        require(total <= SUBSLICES, "a cooperative launch has more groups than can be resident");
    }
    append(*list, launch_command(*list->device, kernel, *groups), {signal, count, waits});
}

void append_lists(ze_command_list_handle_t handle, uint32_t list_count, ze_command_list_handle_t* handles,
                  ze_event_handle_t signal, uint32_t count, ze_event_handle_t* waits) {
    require_modern();
    auto target = get<List>(handle);
    require(target->queue != nullptr, "lists are appended to an immediate list");
    Command end = barrier();
    append(*target, barrier(), {nullptr, count, waits});
    for (uint32_t i = 0; i < list_count; i++) {
        auto list = get<List>(handles[i]);
        require(!list->queue && list->closed, "a list must be regular and closed");
        require(list->device == target->device && list->group == target->group, "the lists' engines differ");
        require(list->queued == 0, "a list was submitted again while it runs");
        for (const Command& command : list->recorded) target->queue->submit(command);
        end.uses.push_back(list);
    }
    append(*target, end, {signal});
}

template <auto command, class Parameters>
void append_semaphores(ze_command_list_handle_t handle, uint32_t semaphore_count,
                       ze_external_semaphore_ext_handle_t* semaphores, Parameters* parameters,
                       ze_event_handle_t signal, uint32_t count, ze_event_handle_t* waits) {
    auto list = get<List>(handle);
    require(list->queue && semaphore_count == 1, "only one semaphore, on an immediate list, is simulated");
    append(*list, command(*semaphores, *parameters), {signal, count, waits});
}

}  // namespace

ENTRY_POINTS(CommandList, command_list) {
    table.pfnCreate = entry<create>;
    table.pfnCreateImmediate = entry<create_immediate>;
    table.pfnClose = entry<close_list>;
    table.pfnDestroy = entry<destroy>;
    table.pfnHostSynchronize = entry<synchronize>;
    table.pfnAppendBarrier = entry<append_barrier>;
    table.pfnAppendWriteGlobalTimestamp = entry<append_timestamp>;
    table.pfnAppendMemoryCopy = entry<append_copy>;
    table.pfnAppendMemoryFill = entry<append_fill>;
    table.pfnAppendWaitExternalSemaphoreExt =
        entry<append_semaphores<wait_command, ze_external_semaphore_wait_params_ext_t>>;
    table.pfnAppendSignalExternalSemaphoreExt =
        entry<append_semaphores<signal_command, ze_external_semaphore_signal_params_ext_t>>;
    table.pfnAppendLaunchKernel = entry<append_launch<false>>;
    table.pfnAppendLaunchCooperativeKernel = entry<append_launch<true>>;
}

ENTRY_POINTS(CommandListExp, command_list_exp) {
    table.pfnImmediateAppendCommandListsExp = entry<append_lists>;
}
