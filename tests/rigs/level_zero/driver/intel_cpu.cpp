// Loaded in front of Intel's CPU runtime, which starts a thread for each core that it sees. It needs enough
// of them for a cooperative kernel beside others that spin, on any machine.
#include <sched.h>
#include <unistd.h>

constexpr int CORES = 8;

#pragma GCC visibility push(default)
extern "C" {

long __sysconf(int name);

long sysconf(int name) noexcept {
    return name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF ? CORES : __sysconf(name);
}

int sched_getaffinity(pid_t, size_t size, cpu_set_t* cores) noexcept {
    CPU_ZERO_S(size, cores);
    for (int core = 0; core < CORES; core++) CPU_SET_S(core, size, cores);
    return 0;
}

int sched_setaffinity(pid_t, size_t, const cpu_set_t*) noexcept { return 0; }
}
