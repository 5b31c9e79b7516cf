// Shared allocations as Intel's driver has them: a copy on each side, and one address.
//
// The contents move to the device when a command is appended, not when it runs. The host's next touch
// brings them back, and until then a system call on them fails.
#pragma once

#include "rig.h"

class Migrating {
public:
    Migrating(char* start, size_t size);  // takes over these addresses
    ~Migrating();

    void move_to_device();
    void move_to_host();
    void count_users(int change);  // while commands run, the address shows the device's copy

private:
    void show();

    char* start;
    size_t size;
    char *host_copy, *device_copy;
    bool on_device = false;
    int users = 0;
};
