// Shares a launch's blocks between the calling thread and a pool of helpers. The caller always takes
// part, so a launch goes on even while other launches keep every helper busy.
#pragma once

#include <sched.h>
#include <stdlib.h>

#include "../block.h"
#include "faults.h"

namespace gpuabstract::engine {

// Blocks that were taken back from a stalled thread.
struct Share {
    u64 first, end;
    Share* next;
};

struct Job {
    const Device* device;
    const Launch* launch;
    u64 block_count;
    u64 thread_count;
    u64 next_block;
    u64 vacancies;  // helpers that may still join
    u64 helpers;    // at work on it now
    Job* next;
    Share* returned;  // in order
    bool is_caller_working;
    u64 stalled, extra;  // threads
    u64 stalled_since;  // or 0 if a stalled block has just ended
    u64 open_from;      // the time before which no helper joins
};

// A GPU runs many blocks at once, and some kernels count on it. They get extra threads after this wait.
constexpr u64 stall_nanoseconds = 200'000'000;
constexpr u64 max_extra_threads = 512;

// With checks, the blocks of a small launch run one by one, in order, so that its report is always the same.
// After this wait they do not, since they may be waiting for each other.
constexpr u64 small_launch_threads = 4096, small_launch_nanoseconds = 5'000'000;

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_posted = PTHREAD_COND_INITIALIZER, helper_left = PTHREAD_COND_INITIALIZER;
static Job* jobs;  // by priority, and then oldest first
static u64 overtakings;  // how often a job has gone ahead of others
static u64 pool_size;
static u64 watchers;  // helpers that wait for a job to open, and then wake the others

static void run_share(Job& job, Workspace& w, u64 first, u64 end) {
    w.share_end = end;
    job.launch->kernel->code->run_blocks(job.launch, &w.worker, first, end);
    if (!w.is_stalled) return;
    w.is_stalled = false;
    pthread_mutex_lock(&pool_lock);
    --job.stalled;
    job.stalled_since = 0;
    pthread_mutex_unlock(&pool_lock);
}

static void run_returned_shares(Job& job, Workspace& w) {
    while (__atomic_load_n(&job.returned, __ATOMIC_RELAXED) && !has_faulted(job.device)) {
        pthread_mutex_lock(&pool_lock);
        Share* const taken = job.returned;
        const Share share = taken ? *taken : Share{};
        __atomic_store_n(&job.returned, share.next, __ATOMIC_RELAXED);
        pthread_mutex_unlock(&pool_lock);
        free(taken);
        if (taken) run_share(job, w, share.first, share.end);
    }
}

// Takes ever smaller runs of blocks, so that threads seldom meet here and still end together.
// A helper gives the number of overtakings that it knows of, and leaves when there is another.
static void run_shares(Job& job, Workspace& w, const u64* known_overtakings) {
    run_returned_shares(job, w);
    u64 first = __atomic_load_n(&job.next_block, __ATOMIC_RELAXED);
    while (first < job.block_count && !has_faulted(job.device)) {
        if (known_overtakings && *known_overtakings != __atomic_load_n(&overtakings, __ATOMIC_RELAXED))
            return;
        const u64 left = job.block_count - first;
        const u64 end = first + (job.thread_count == 1 ? left : left / (2 * job.thread_count) + 1);
        if (__atomic_compare_exchange_n(&job.next_block, &first, end, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
            run_share(job, w, first, end);
            run_returned_shares(job, w);
            first = end;
        }
    }
}

static void work_on(Job& job, Workspace* workspace, const u64* known_overtakings = nullptr) {
    if (!workspace) return report(job.device, job.launch->kernel, "there is no memory to run it", 0, false);
    workspace->worker.device = job.device;
    workspace->launch = job.launch;
    workspace->job = &job;
    workspace->is_stalled = false;
    if (sigsetjmp(workspace->escape, 0) == 0) run_shares(job, *workspace, known_overtakings);
    workspace->launch = nullptr;
}

static void* help_once(void* address) {
    Job& job = *static_cast<Job*>(address);
    work_on(job, Protection().workspace);
    pthread_mutex_lock(&pool_lock);
    if (__atomic_sub_fetch(&job.helpers, 1, __ATOMIC_RELAXED) == 0) pthread_cond_broadcast(&helper_left);
    pthread_mutex_unlock(&pool_lock);
    return nullptr;
}

// The blocks of the thread's share that come after the one it is running.
static Share* later_blocks(Workspace& w) {
    Position position;
    w.launch->kernel->code->locate(&position);
    const u32 *grid = w.launch->shape.grid, *block = position.block;
    const u64 next = (u64(block[2]) * grid[1] + block[1]) * grid[0] + block[0] + 1;
    if (next == w.share_end) return nullptr;
    auto* share = static_cast<Share*>(malloc(sizeof(Share)));
    if (!share) w.worker.fail(&w.worker, "there is no memory to run it", 0);
    *share = {next, w.share_end};
    return share;
}

// Offers a spinning block's successors to other threads, and adds one if all of them spin.
static void relieve(Workspace& w) {
    Job& job = *w.job;
    Share* const share = w.is_stalled ? nullptr : later_blocks(w);
    const u64 now = nanoseconds_now();
    pthread_mutex_lock(&pool_lock);
    job.stalled += !w.is_stalled;
    w.is_stalled = true;
    if (share) {
        Share** link = &job.returned;
        while (*link && (*link)->first < share->first) link = &(*link)->next;
        share->next = *link;
        __atomic_store_n(link, share, __ATOMIC_RELAXED);
    }
    if (!job.stalled_since) job.stalled_since = now;
    const bool has_work = job.returned || __atomic_load_n(&job.next_block, __ATOMIC_RELAXED) < job.block_count;
    const bool is_stuck =
        job.stalled == job.helpers + job.is_caller_working && now > job.stalled_since + stall_nanoseconds;
    pthread_t thread;
    if (has_work && is_stuck && job.extra < max_extra_threads &&
        !pthread_create(&thread, nullptr, help_once, &job)) {
        pthread_detach(thread);
        ++job.extra;
        __atomic_add_fetch(&job.helpers, 1, __ATOMIC_RELAXED);
    }
    pthread_mutex_unlock(&pool_lock);
}

// With pool_lock held.
static Job* await_job() {
    for (bool has_watched = false;;) {
        u64 delay = 0;
        for (Job* job = jobs; job; job = job->next) {
            if (!job->vacancies) continue;
            const u64 now = job->open_from ? nanoseconds_now() : 0;
            if (now < job->open_from) {
                if (!delay) delay = job->open_from - now;
                continue;
            }
            if (has_watched) pthread_cond_broadcast(&job_posted);
            return job;
        }
        if (!(has_watched = delay)) {
            pthread_cond_wait(&job_posted, &pool_lock);
            continue;
        }
        timespec end;
        clock_gettime(CLOCK_REALTIME, &end);
        const u64 nanoseconds = end.tv_nsec + delay;
        end.tv_sec += nanoseconds / 1'000'000'000, end.tv_nsec = nanoseconds % 1'000'000'000;
        ++watchers;
        pthread_cond_timedwait(&job_posted, &pool_lock, &end);
        --watchers;
    }
}

static void* help(void*) {
    Protection protection;
    pthread_mutex_lock(&pool_lock);
    for (;;) {
        Job* job = await_job();
        --job->vacancies;
        __atomic_add_fetch(&job->helpers, 1, __ATOMIC_RELAXED);
        const u64 known_overtakings = overtakings;
        pthread_mutex_unlock(&pool_lock);
        work_on(*job, protection.workspace, &known_overtakings);
        pthread_mutex_lock(&pool_lock);
        const bool is_unfinished = __atomic_load_n(&job->next_block, __ATOMIC_RELAXED) < job->block_count;
        if (is_unfinished && !has_faulted(job->device)) ++job->vacancies;
        if (__atomic_sub_fetch(&job->helpers, 1, __ATOMIC_RELAXED) == 0) pthread_cond_broadcast(&helper_left);
    }
}

static bool grow_pool(u64 size) {
    for (; pool_size < size; ++pool_size) {
        pthread_t thread;
        if (pthread_create(&thread, nullptr, help, nullptr) != 0) return false;
        pthread_setname_np(thread, "gpuabstract");
        pthread_detach(thread);
    }
    return true;
}

static void post(Job& job) {
    pthread_mutex_lock(&pool_lock);
    const u64 vacancies = job.vacancies = job.thread_count - 1;
    u64 demand = vacancies;
    for (Job* other = jobs; other; other = other->next) demand += other->vacancies + other->helpers;
    Job** link = &jobs;
    while (*link && (*link)->device->priority <= job.device->priority) link = &(*link)->next;
    job.next = *link;
    *link = &job;
    if (job.next) __atomic_add_fetch(&overtakings, 1, __ATOMIC_RELAXED);
    // Other jobs may be served first, so a cooperative one is sure of its helpers only if all have theirs.
    if (!job.launch->cooperative) {
        grow_pool(job.device->cores - 1);
    } else if (!grow_pool(demand)) {
        report(job.device, job.launch->kernel, "the system has no threads for all its blocks", 0, false);
    }
    const u64 needed = job.open_from ? !watchers : vacancies;
    pthread_mutex_unlock(&pool_lock);
    for (u64 i = 0; i < needed; ++i) pthread_cond_signal(&job_posted);
}

static void withdraw(Job& job) {
    // The last shares are small, and usually end sooner than this thread could be woken.
    for (int i = 0; i < 100 && __atomic_load_n(&job.helpers, __ATOMIC_RELAXED); ++i) sched_yield();
    pthread_mutex_lock(&pool_lock);
    job.vacancies = 0;
    job.is_caller_working = false;
    while (job.helpers) pthread_cond_wait(&helper_left, &pool_lock);
    Job** link = &jobs;
    while (*link && *link != &job) link = &(*link)->next;
    if (*link) *link = job.next;
    pthread_mutex_unlock(&pool_lock);
}

static void run_in(Workspace* workspace, const Device* device, const Launch* launch) {
    const u32* grid = launch->shape.grid;
    Job job = {device, launch, u64(grid[0]) * grid[1] * grid[2]};
    job.thread_count =
        launch->cooperative || job.block_count < device->cores ? job.block_count : device->cores;
    job.is_caller_working = true;
    if constexpr (is_checked) {
        const u32* block = launch->shape.block;
        const bool is_small = job.block_count <= small_launch_threads / (block[0] * block[1] * block[2]);
        if (is_small && !launch->cooperative) job.open_from = nanoseconds_now() + small_launch_nanoseconds;
    }
    if (job.thread_count > 1) post(job);
    work_on(job, workspace);
    if (job.thread_count > 1 || job.extra) withdraw(job);
    while (Share* share = job.returned) job.returned = share->next, free(share);  // after a fault
}

static void run(const Device* device, const Launch* launch) {
    install_handlers();
    Protection protection;
    run_in(protection.workspace, device, launch);
}

static void run_packed(const Device* device, const char* launches, u64 size) {
    install_handlers();
    Protection protection;
    for (const char* piece = launches; piece < launches + size;) {
        const auto* packed = reinterpret_cast<const PackedLaunch*>(piece);
        const auto* offsets = reinterpret_cast<const u32*>(packed + 1);
        void* arguments[packed->argument_count + 1];
        for (u32 i = 0; i < packed->argument_count; ++i) arguments[i] = const_cast<char*>(piece) + offsets[i];
        const auto* shape = reinterpret_cast<const Shape*>(piece + packed->shape_offset);
        const Launch launch = {packed->kernel, arguments, *shape, packed->cooperative};
        run_in(protection.workspace, device, &launch);
        piece += packed->size;
    }
}

extern "C" const Engine gpuabstract_host_engine = {run, run_packed};

}  // namespace gpuabstract::engine
