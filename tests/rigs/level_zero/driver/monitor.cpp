// A library in front of Intel's loader, to which it leaves every function that is not defined here.
//
// Intel's checkers only print to std::cerr. This reads what they print, and makes a process that drew a
// complaint exit with COMPLAINT_STATUS. It also calls the event checker from one thread at a time.
#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <unistd.h>

#include <iostream>
#include <mutex>
#include <set>
#include <string>

namespace {

constexpr int COMPLAINT_STATUS = 70;

class Listener : public std::streambuf {
public:
    void conclude() {
        // A program that faulted, forked or still had work or memory in use leaves its context behind.
        const char* strict = getenv("RIG_ZE_MUST_CLOSE");  // the id of a process that has no such excuse
        bool excused = context_left && !(strict && atoi(strict) == process);
        if (!leaks.empty() && !excused) complaints += "Warning: Intel's leak checker found:\n" + leaks;
        if (complaints.empty() || getpid() != process) return;
        fprintf(stderr, "The Level Zero rig fails this run:\n%s", complaints.c_str());
        fflush(nullptr);
        _exit(COMPLAINT_STATUS);
    }

private:
    int overflow(int character) override {
        std::lock_guard held(lock);
        line += char(character);
        if (character == '\n') {
            read_line();
            line.clear();
        }
        return character;
    }

    void read_line() {
        auto has = [&](const char* text) { return line.find(text) != line.npos; };
        in_leak_table |= has("Check balance of create/destroy calls");
        if (in_leak_table) {
            if (has("LEAK")) leaks += line;
            context_left |= has("LEAK") && has("zeContextCreate");
            return;
        }
        if (line.rfind("Warning: ", 0) == 0 && complaints.size() < 4000) complaints += line;
        fputs(line.c_str(), stderr);
    }

    std::mutex lock;
    std::string line, complaints, leaks;
    bool in_leak_table = false, context_left = false;
    pid_t process = getpid();
};

// Runs before the checkers are loaded, so that at exit our handler comes after their report.
__attribute__((constructor)) void listen() {
    static std::ios_base::Init streams;
    static Listener& listener = *new Listener;
    std::cerr.rdbuf(&listener);
    atexit([] { listener.conclude(); });
}

// Marks a list or a pool as in use. Taking turns would otherwise hide two threads that share one.
class Exclusive {
public:
    explicit Exclusive(const void* handle) : handle(handle) {
        std::lock_guard held(lock);
        if (handle && !busy.insert(handle).second)
            std::cerr << "Warning: two threads use one handle at once\n";
    }
    ~Exclusive() {
        std::lock_guard held(lock);
        busy.erase(handle);
    }

private:
    const void* handle;
    static inline std::mutex lock;
    static inline auto& busy = *new std::set<const void*>;
};

std::mutex turn;

}  // namespace

#define IN_TURN(name, exclusive, ...)                                               \
    static auto real = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name)); \
    Exclusive marked(exclusive);                                                    \
    std::lock_guard held(turn);                                                     \
    return real(__VA_ARGS__)

using List = ze_command_list_handle_t;
using Event = ze_event_handle_t;

ze_result_t zeEventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t* desc, Event* event) {
    IN_TURN(zeEventCreate, pool, pool, desc, event);
}

ze_result_t zeEventDestroy(Event event) { IN_TURN(zeEventDestroy, event, event); }

ze_result_t zeEventHostSignal(Event event) { IN_TURN(zeEventHostSignal, nullptr, event); }

ze_result_t zeEventHostReset(Event event) { IN_TURN(zeEventHostReset, nullptr, event); }

ze_result_t zeCommandListAppendBarrier(List list, Event signal, uint32_t count, Event* waits) {
    IN_TURN(zeCommandListAppendBarrier, list, list, signal, count, waits);
}

ze_result_t zeCommandListAppendWriteGlobalTimestamp(List list, uint64_t* to, Event signal, uint32_t count,
                                                    Event* waits) {
    IN_TURN(zeCommandListAppendWriteGlobalTimestamp, list, list, to, signal, count, waits);
}

ze_result_t zeCommandListAppendMemoryCopy(List list, void* to, const void* from, size_t size, Event signal,
                                          uint32_t count, Event* waits) {
    IN_TURN(zeCommandListAppendMemoryCopy, list, list, to, from, size, signal, count, waits);
}

ze_result_t zeCommandListAppendMemoryFill(List list, void* to, const void* pattern, size_t unit, size_t size,
                                          Event signal, uint32_t count, Event* waits) {
    IN_TURN(zeCommandListAppendMemoryFill, list, list, to, pattern, unit, size, signal, count, waits);
}

ze_result_t zeCommandListAppendLaunchKernel(List list, ze_kernel_handle_t kernel,
                                            const ze_group_count_t* groups, Event signal, uint32_t count,
                                            Event* waits) {
    IN_TURN(zeCommandListAppendLaunchKernel, list, list, kernel, groups, signal, count, waits);
}

ze_result_t zeCommandListAppendLaunchCooperativeKernel(List list, ze_kernel_handle_t kernel,
                                                       const ze_group_count_t* groups, Event signal,
                                                       uint32_t count, Event* waits) {
    IN_TURN(zeCommandListAppendLaunchCooperativeKernel, list, list, kernel, groups, signal, count, waits);
}

ze_result_t zeCommandListImmediateAppendCommandListsExp(List list, uint32_t list_count, List* lists,
                                                        Event signal, uint32_t count, Event* waits) {
    IN_TURN(zeCommandListImmediateAppendCommandListsExp, list, list, list_count, lists, signal, count, waits);
}

using Semaphore = ze_external_semaphore_ext_handle_t;

ze_result_t zeCommandListAppendWaitExternalSemaphoreExt(List list, uint32_t number, Semaphore* semaphores,
                                                        ze_external_semaphore_wait_params_ext_t* values,
                                                        Event signal, uint32_t count, Event* waits) {
    IN_TURN(zeCommandListAppendWaitExternalSemaphoreExt, list, list, number, semaphores, values, signal, count,
            waits);
}

ze_result_t zeCommandListAppendSignalExternalSemaphoreExt(List list, uint32_t number, Semaphore* semaphores,
                                                          ze_external_semaphore_signal_params_ext_t* values,
                                                          Event signal, uint32_t count, Event* waits) {
    IN_TURN(zeCommandListAppendSignalExternalSemaphoreExt, list, list, number, semaphores, values, signal,
            count, waits);
}
