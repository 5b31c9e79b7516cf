#include "faults.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "memory.h"

// A thread inherits its creator's name, which lets us mark the threads that OpenCL starts.
static const char DEVICE_THREAD[] = "ze-rig-device";
static struct sigaction earlier_actions[NSIG];

DeviceThreads::DeviceThreads() {
    prctl(PR_GET_NAME, own_name);
    prctl(PR_SET_NAME, DEVICE_THREAD);
}

DeviceThreads::~DeviceThreads() { prctl(PR_SET_NAME, own_name); }

void lose_devices() {
    std::lock_guard held(driver_lock);
    devices_lost = true;
    progress.notify_all();
}

// Shared memory comes back when the host touches it.
static bool bring_back(const void* address) {
    std::lock_guard held(driver_lock);
    auto allocation = find_allocation(address);
    if (!allocation || !allocation->copies) return false;
    allocation->copies->move_to_host();
    return true;
}

static void on_fault(int number, siginfo_t* details, void*) {
    char name[16];
    prctl(PR_GET_NAME, name);
    if (strcmp(name, DEVICE_THREAD) != 0) {
        if (details->si_code == SEGV_ACCERR && bring_back(details->si_addr)) return;
        sigaction(number, &earlier_actions[number], nullptr);
        raise(number);
        return;
    }
    lose_devices();  // safe in this handler: commands run without the lock
    for (;;) pause();
}

// May be repeated, after a library has set handlers of its own.
void catch_faults() {
    struct sigaction action = {}, earlier;
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO;
    for (int number : {SIGSEGV, SIGBUS, SIGILL}) {
        sigaction(number, &action, &earlier);
        if (earlier.sa_sigaction != on_fault && !earlier_actions[number].sa_sigaction) {
            earlier_actions[number] = earlier;
        }
    }
}
