// The memory that a system thread needs to run kernels. Workspaces are reused and never freed.
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../abi.h"

namespace gpuabstract::engine {

using namespace abi;

struct Job;

struct Workspace {
    Worker worker;  // first, so that its address is the workspace's
    Workspace* next_free;
    const Launch* launch;  // while it runs one
    Job* job;
    u64 share_end;
    bool is_stalled;  // its block has been spinning for long
    sigjmp_buf escape;
    char* stacks;
    u32 stack_count;
    u32 guard_count;
    alignas(64) char signal_stack[128 << 10];
    alignas(64) char scratch[Worker::scratch_bytes];
};

// Each guard page costs two of the 65,530 mappings that Linux allows a process. With hundreds of
// cores these run out, and later workspaces guard only the first stacks.
static long guards_left = 12000;
constexpr u32 always_guarded = 4;

static pthread_mutex_t workspaces_lock = PTHREAD_MUTEX_INITIALIZER;
static Workspace* free_workspaces;

static void* map_memory(u64 size) {
    void* memory =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    madvise(memory, size, MADV_NOHUGEPAGE);  // little of it is touched
    return memory;
}

static void relieve(Workspace&);  // engine.h

static char* reserve_stacks(Worker* worker, u32 count) {
    Workspace& w = *reinterpret_cast<Workspace*>(worker);
    if (count == 0) return relieve(w), nullptr;
    if (count <= w.stack_count) return w.stacks;
    if (w.stacks) munmap(w.stacks, w.stack_count * Worker::stack_bytes);
    __atomic_add_fetch(&guards_left, w.guard_count, __ATOMIC_RELAXED);
    w.stack_count = w.guard_count = 0;
    w.stacks = static_cast<char*>(map_memory(count * Worker::stack_bytes));
    if (!w.stacks) worker->fail(worker, "there is no memory for the stacks of its threads", 0);
    w.stack_count = count;
    for (; w.guard_count < count; ++w.guard_count) {
        if (__atomic_load_n(&guards_left, __ATOMIC_RELAXED) <= 0 && w.guard_count >= always_guarded) break;
        __atomic_sub_fetch(&guards_left, 1, __ATOMIC_RELAXED);
        const u64 page = getpagesize();
        const u64 bottom = (w.guard_count * Worker::stack_bytes + page - 1) / page * page;
        mprotect(w.stacks + bottom, page, PROT_NONE);
    }
    return w.stacks;
}

// Null if there is no memory.
static Workspace* take_workspace() {
    pthread_mutex_lock(&workspaces_lock);
    Workspace* workspace = free_workspaces;
    if (workspace) free_workspaces = workspace->next_free;
    pthread_mutex_unlock(&workspaces_lock);
    return workspace ? workspace : static_cast<Workspace*>(map_memory(sizeof(Workspace)));
}

static void return_workspace(Workspace* workspace) {
    pthread_mutex_lock(&workspaces_lock);
    workspace->next_free = free_workspaces;
    free_workspaces = workspace;
    pthread_mutex_unlock(&workspaces_lock);
}

}  // namespace gpuabstract::engine
