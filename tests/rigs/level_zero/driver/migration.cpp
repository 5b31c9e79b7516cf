#include "migration.h"

#include <sys/mman.h>

static char* new_copy(size_t size) {
    void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED) throw Status{ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY};
    return static_cast<char*>(copy);
}

Migrating::Migrating(char* start, size_t size)
    : start(start), size(size), host_copy(new_copy(size)), device_copy(new_copy(size)) {
    show();
}

Migrating::~Migrating() {
    munmap(host_copy, size);
    munmap(device_copy, size);
}

void Migrating::move_to_device() {
    if (on_device) return;
    memcpy(device_copy, host_copy, size);
    on_device = true;
    show();
}

void Migrating::move_to_host() {
    if (!on_device) return;
    memcpy(host_copy, device_copy, size);
    on_device = false;
    show();
}

void Migrating::count_users(int change) {
    users += change;
    if (users == (change > 0)) show();  // the first to start, or the last to end
}

void Migrating::show() {
    // With an old size of 0, this maps the same pages a second time.
    mremap(users ? device_copy : host_copy, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
    if (on_device && !users) mprotect(start, size, PROT_NONE);
}
