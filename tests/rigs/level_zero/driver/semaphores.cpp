#include "semaphores.h"

#include <unistd.h>

namespace {

struct Semaphore : Object {
    std::unique_ptr<Pages> page;
    bool timeline;
    bool has_passed = false;  // after one wait, Intel's driver lets all others on this handle through

    std::atomic<uint64_t>& counter() { return *reinterpret_cast<std::atomic<uint64_t>*>(page->start); }

    bool try_to_pass(uint64_t value) {
        return has_passed = has_passed || (timeline ? counter() >= value : counter().exchange(0) != 0);
    }
};

}  // namespace

// Intel's driver closes the descriptor, whether or not it is good.
void import_semaphore(ze_device_handle_t device, const ze_external_semaphore_ext_desc_t* desc,
                      ze_external_semaphore_ext_handle_t* out) {
    require_modern();
    get<Device>(device);
    auto* source = static_cast<const ze_external_semaphore_fd_ext_desc_t*>(check_structure(
        desc, ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_EXT_DESC, ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_FD_EXT_DESC));
    auto semaphore = std::make_shared<Semaphore>();
    semaphore->timeline = desc->flags == ZE_EXTERNAL_SEMAPHORE_EXT_FLAG_VK_TIMELINE_SEMAPHORE_FD;
    require(source && (semaphore->timeline || desc->flags == ZE_EXTERNAL_SEMAPHORE_EXT_FLAG_OPAQUE_FD),
            "a semaphore must be a descriptor");
    semaphore->page = Pages::of_file(source->fd);
    require(close(source->fd) == 0, "a semaphore's descriptor is not open");
    if (!semaphore->page || semaphore->page->size != sizeof(uint64_t))
        throw Status{ZE_RESULT_ERROR_UNSUPPORTED_FEATURE};
    publish(out, semaphore);
}

Command wait_command(ze_external_semaphore_ext_handle_t handle,
                     const ze_external_semaphore_wait_params_ext_t& parameters) {
    check_structure(&parameters, ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_WAIT_PARAMS_EXT);
    auto semaphore = get<Semaphore>(handle);
    return {.condition = [semaphore, value = parameters.value] { return semaphore->try_to_pass(value); },
            .deferred = false,
            .uses = {semaphore}};
}

Command signal_command(ze_external_semaphore_ext_handle_t handle,
                       const ze_external_semaphore_signal_params_ext_t& parameters) {
    check_structure(&parameters, ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_EXT);
    auto semaphore = get<Semaphore>(handle);
    uint64_t value = semaphore->timeline ? parameters.value : 1;
    return {.work = [semaphore, value] { semaphore->counter() = value; }, .uses = {semaphore}};
}
