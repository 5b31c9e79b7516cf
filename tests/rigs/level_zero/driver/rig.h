// What all parts of the test driver share: one lock, handles, and the ways to refuse a call.
#pragma once

#include <level_zero/ze_ddi.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

// How this build of the driver presents itself.
struct Profile {
    const char* name;
    ze_api_version_t version;
    bool modern;  // doubles, atomics on host memory, cooperative kernels, IPC, peers and all extensions
};
extern const Profile profile;

// Every entry point holds this lock. Like all our globals it is never destroyed, for threads outlive main.
extern std::mutex& driver_lock;
extern std::condition_variable_any& progress;  // a command ended, or the devices were lost
extern bool devices_lost;

struct Unlocked {
    Unlocked() { driver_lock.unlock(); }
    ~Unlocked() { driver_lock.lock(); }
};

// Thrown to make an entry point return a status that a correct program may get too.
struct Status {
    ze_result_t code;
};

// The caller broke a rule. The call fails, and the monitor fails the run.
[[noreturn]] void complain(const std::string& rule);

inline void require(bool kept, const char* rule) {
    if (!kept) complain(rule);
}

inline void require_not_lost() {
    if (devices_lost) throw Status{ZE_RESULT_ERROR_DEVICE_LOST};
}

inline void require_modern() {
    if (!profile.modern) throw Status{ZE_RESULT_ERROR_UNSUPPORTED_FEATURE};
}

long setting(const char* variable, long otherwise);

// Checks a structure's stype, and returns its pNext, which may only be of the type `extension`.
void* check_structure(const void* structure, ze_structure_type_t stype, ze_structure_type_t extension = {});

// Checks and clears a structure that the driver fills in.
template <class T>
void* clear_structure(T* structure, ze_structure_type_t stype, ze_structure_type_t extension = {}) {
    void* next = check_structure(structure, stype, extension);
    *structure = T{stype, next};
    return next;
}

// Level Zero's way to return a list: says how many of `available` items to write.
inline uint32_t items_to_write(uint32_t* count, const void* items, size_t available) {
    bool only_counting = *count == 0 || !items;
    if (only_counting || *count > available) *count = available;
    return only_counting ? 0 : *count;
}

struct Object {
    virtual ~Object() = default;
    int queued = 0;  // unfinished commands that use it
    bool destroyed = false;

    virtual void on_submit() {}
    virtual void on_run(int /* 1 before a command that uses it, and -1 after */) {}

    void destroy() {
        require(queued == 0, "an object was destroyed, or memory freed, while queued work uses it");
        destroyed = true;
    }
};

// Handles are never used twice, so a stale one is always noticed.
void* new_handle(std::shared_ptr<Object> object);
std::shared_ptr<Object> find_handle(const void* handle);
void destroy_handle(const void* handle);

template <class Handle>
void publish(Handle* handle, std::shared_ptr<Object> object) {
    *handle = static_cast<Handle>(new_handle(std::move(object)));
}

template <class T>
std::shared_ptr<T> get(const void* handle) {
    auto object = std::dynamic_pointer_cast<T>(find_handle(handle));
    require(object != nullptr, "a handle is destroyed, of another kind, or from another driver");
    return object;
}

// `entry<f>` is f as an entry point: it takes the lock and turns a thrown Status into the result.
template <auto function, class... Arguments>
ze_result_t entry(Arguments... arguments) {
    std::lock_guard held(driver_lock);
    try {
        function(arguments...);
        return ZE_RESULT_SUCCESS;
    } catch (Status status) {
        return status.code;
    }
}

// Defines the function through which the loader asks for one table of entry points.
#define ENTRY_POINTS(Name, name)                                                                       \
    static void fill(ze_##name##_dditable_t& table);                                                   \
    ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t, ze_##name##_dditable_t* table) {          \
        fill(*table);                                                                                  \
        return ZE_RESULT_SUCCESS;                                                                      \
    }                                                                                                  \
    static void fill(ze_##name##_dditable_t& table)
