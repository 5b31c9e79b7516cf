// Allocations. All are host memory underneath.
#pragma once

#include <set>

#include "devices.h"
#include "migration.h"
#include "pages.h"

struct Allocation : Object {
    char* start;
    size_t size;
    ze_memory_type_t type;
    std::shared_ptr<Device> device;     // null for host memory
    std::set<const Device*> residents;  // the devices for which it was made resident
    std::unique_ptr<Pages> pages;       // null where the memory is the program's or a module's
    std::unique_ptr<Migrating> copies;  // of shared memory
    bool imported = false;
    bool external = false;  // from another API

    void on_submit() override {
        if (copies) copies->move_to_device();
    }
    void on_run(int change) override {
        if (copies) copies->count_users(change);
    }
};

// The allocation around an address, which may have been freed lately; null for ordinary host memory.
std::shared_ptr<Allocation> find_allocation(const void* address);

// The same, after checking that `device` may use `size` bytes there.
std::shared_ptr<Allocation> use_memory(const Device& device, const void* address, size_t size);

std::shared_ptr<Allocation> add_allocation(void* start, size_t size, ze_memory_type_t type,
                                           std::shared_ptr<Device> device);
void remove_allocation(std::shared_ptr<Allocation> allocation);

void make_resident(ze_context_handle_t context, ze_device_handle_t device, void* address, size_t size);
