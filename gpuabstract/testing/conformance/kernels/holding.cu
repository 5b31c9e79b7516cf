// Runs until the host sets the flag, or for tens of seconds at least.
extern "C" __global__ void hold(const volatile unsigned* flag) {
    for (long long start = clock64(); !*flag && clock64() - start < 60000000000;) __nanosleep(100000);
}
