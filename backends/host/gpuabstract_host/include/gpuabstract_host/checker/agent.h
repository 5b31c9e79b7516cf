// What the checker keeps for a system thread that runs blocks, a copy or a fill.
#pragma once

#include <pthread.h>
#include <stdio.h>

#include <optional>
#include <tuple>
#include <utility>

#include "summaries.h"
#include "survey.h"

namespace gpuabstract::checks {

constexpr u32 warp_size = 32, most_warps = abi::max_threads_per_block / warp_size;

enum Space : unsigned char { global, shared, unwatched };

// Memory that is all of one sort.
struct Extent : Range {
    Space space;
};

// Memory that an instruction has been found free to use, and so is likely to use again.
struct alignas(64) Window {
    u32 place;  // its low half
    unsigned short site;
    Space space;
    u64 start;
    u32 size;
    u32 offset;  // of `start` in the chunk
    Chunk* chunk;
    Range extent;  // of which it is the part in that chunk
    // The same for check_plain.
    u64 starts;  // how many addresses from `start` on leave room for the access
    u64 words;   // where the cell for address 0 would be, or 0 if it goes to no cells

    bool is_gathering() const { return starts && !words && space == global; }
    void close() { place = size = starts = extent.size = 0; }  // while it stays among the open ones
};

// A write that is a race unless it leaves these bytes as they are.
struct Doubt {
    u64 address, size, access_size;
    Access own, other;
};

// A write of a value that others had written too, which left its cell as it was. So will the block's next.
struct Echo {
    u64 stamp;
    Cell cell;
    Doubt doubt;
};

// An item that a subscript has reached outside its argument (strays.h).
struct Stray : Range {
    const Argument* argument;
    u32 thread;
};

struct Local : Range {
    u64 item_size;  // 0 if it is no array
    const char* name;
};

// The local variable that a thread's latest call of mark_local at a place was for. Else its size is 0.
struct Mark : Local {
    u64 place;
};

// How an instruction's address goes from thread to thread, and from turn to turn (patterns.h).
struct Pattern {
    u64 era;  // the rest is void unless this is the agent's
    u32 site;
    Forecast* forecast;
    Extent extent;
    int width;  // of the rows of threads that it goes by
    std::optional<int> step_x, step_y;
    long turn_step;
    u32 streak, usual_streak;  // of turns with that step: those before the next claim, and in all
    u32 lone_streaks;          // in this block: long ones that no other thread has kept to
    int credit;                // the work that its claims have saved
    u64 stamp;                 // of the latest block with any
    std::vector<std::unique_ptr<Claim>> claims;  // in order. Each has none but threads of the one before
    u32 count, turns;                            // of those that hold
    bool began_midway;                           // through a thread's turns

    // It costs less to claim too many turns than too few.
    void end_streak(u32 length) {
        usual_streak = std::max(length, usual_streak - usual_streak / 8);
        streak = 0;
    }

    Claim& claim_at(u32 turn) const {
        const auto is_later = [](u32 turn, const auto& claim) { return turn < claim->turn; };
        return *std::upper_bound(claims.begin(), claims.begin() + count, turn, is_later)[-1];
    }

    u64 address_at(u32 rank, u32 turn) const {
        const Claim& claim = claim_at(turn);
        const auto [column, row] = claim.box.position_of(rank);
        return claim.address_at(column, row, turn - claim.turn);
    }
};

// Reads of one instruction since the block last synchronised, which nothing else knows of yet (gathering.h).
struct Gathering {
    static constexpr int most = 1024, first_credit = 1024;

    Gathering(u32 site, int size, u64*& next) : site(site), size(size), next(next = reads) {}

    // A chunk's number, above an item of a List. With this alignment, `next` alone shows when they are full.
    alignas(most * sizeof(u64)) u64 reads[most];
    const u32 site;
    const int size;
    u64*& next;  // one of Agent::next_reads
    Range extent = {};
    int credit = first_credit;  // as a pattern's
    std::vector<Run> runs;      // by chunk, while they are recorded
};

// What a claim of shared memory has come to (shared_reads.h).
struct SharedReads {
    u64 base;
    Access access;  // with no thread
    Box box;
    int turns, turn_step;
    std::optional<Ranks> ranks;  // unless it is all of the box
};

// From an instruction to its forecast.
struct Shortcut {
    u64 place, size, era;
    Forecast* forecast;
};

// What a batch does in one chunk at one instruction (batches.h).
struct Part {
    Summaries* summaries;
    const Sweep* sweep;
    u32 condition;  // as its sweep's
    Run run;
    bool is_irregular;  // and so is compared with the other parts byte by byte, and not by overlaps.h

    bool is_write() const { return sweep->is_write; }
};

struct Agent : Cursor {
    static constexpr u32 window_count = 1 << 12, recent_count = 16, most_strays = 16;
    static constexpr u32 pattern_count = forecast_count - no_forecast;

    // Used at every access.
    Access now;                      // the stamp
    Access valid_from[2], until[2];  // by Space: the accesses that come first for all of the block's threads
    Access fresh_from;  // from here to `now`, all are the block's own and after its latest barrier
    u32 local_count;    // of all the block's threads
    u32 muted_blocks;   // those left of a batch that runs from the checked copy, whose hooks then do nothing
    bool has_doubts;
    bool may_claim;    // more than shared memory. Only while no thread has synchronised since the barrier
    bool is_waiting;   // for another's write
    bool follows_all;  // operations that had begun before its own
    struct Read {
        u64 address;
        Access access;
    };
    std::array<Read, recent_count> recent_reads;

    Operation* operation;
    Work* work;
    u64 launch_serial;  // of the one that the windows and the shared chunk are for
    Share share;
    u64 block;
    Range stack, fibers;

    Lease* lease;
    u64 stamp, block_stamp, barrier_stamp;  // the present one, and the first since each of these
    u64 grid_stamp, grid_meetings;          // the last before the grid's latest barrier
    Lease* unfenced_lease;
    u64 unfenced_stamp;
    u64 fenced_stamp;           // the first after the block's latest fence for the device, or 0
    u64 flags_read, flags_set;  // by the block (flags.h). The latter since that fence

    // By warp. Accesses with a lower stamp came before a meeting of all its lanes, or a fence of one.
    u64 met_stamps[most_warps], fence_stamps[most_warps];
    u64 released_stamps[most_warps];  // and such a fence that a write of a flag has followed
    u32 fencers[most_warps];    // lanes that have, or follow one that has, made a fence
    u32 acquirers[most_warps];  // lanes that have, or follow one that has, read a volatile or atomic value
    u64 seen_stamps[abi::max_threads_per_block][warp_size];  // as met_stamps, by thread and the other's lane

    Chunk* shared_chunk;
    u64 shared_used;  // bytes of it
    bool has_divided_shared;
    std::vector<std::pair<Range, u32>> shared_offsets;  // of the variables that have been used

    u64 access_size;           // of the access that is being compared
    const Transfer* transfer;  // its present run
    std::vector<Doubt> doubts;
    std::vector<unsigned char> doubted_bytes;
    Echo echo;
    Agent** held_page;  // one of doubted_pages, or null
    std::vector<Extent> known_extents;  // that took long to find

    std::vector<Local> locals[abi::max_threads_per_block];
    std::vector<Mark> marks[abi::max_threads_per_block];  // these count as locals until the share ends

    u64 known_roots;  // a bit for each of these (origins.h)
    Argument root_arguments[root_count];

    std::vector<std::unique_ptr<Gathering>> gatherings;
    std::vector<SharedReads> shared_reads;
    std::vector<u64> variables_read;  // by the latter, or by claims that hold
    std::vector<Stray> strays;        // the latest of this block

    std::vector<u32> open_windows;
    Window windows[window_count];
    u64* next_reads[window_count];  // of their Gatherings, which would take longer to reach

    u64 era;                           // changes when extents may have
    std::vector<Pattern*> claimants;   // since the block last synchronised
    bool claims_locals;                // or other memory that is unwatched
    Pattern* patterns[pattern_count];  // by site
    Shortcut shortcuts[window_count];
    Box drawn[forecast_count];  // what the offsets of each forecast show

    Survey survey;
    std::vector<Plan> plans;  // for this launch, the latest last
    bool plans_modestly;
    Lanes lanes;
    std::vector<Part> parts;
    std::vector<Summaries*> locked;
    u64 batch_stamp;  // the first of a batch that is in the summaries and may not have run yet, or 0
    u64 most_blocks;  // in the next batch
    bool may_differ;  // the copy with no checks, in the addresses of the latest batch
    u32 failed_batches, blocks_to_skip;
    std::vector<Extent> sure_extents[2];  // by whether they are for writes (parts.h)

    Agent* next;
    bool is_taken;

    Access who() const { return now | thread << site_bits; }
    void note_read(u64 address, Access access) {
        recent_reads[address / 4 % recent_count] = {address, access};
    }
    bool has_shared_reads(u64 variable) const {
        return std::find(variables_read.begin(), variables_read.end(), variable) != variables_read.end();
    }
    bool has_acquired() const { return acquirers[thread / warp_size] >> thread % warp_size & 1; }

    static u32 slot_of(u64 place, bool is_write) {
        return (place / 8 ^ is_write * window_count / 2) % window_count;
    }
    Window& window_for(u64 place, bool is_write) { return windows[slot_of(place, is_write)]; }
    Shortcut& shortcut_for(u64 place, bool is_write) { return shortcuts[slot_of(place, is_write)]; }

    void close_windows() {
        for (u32 index : open_windows) windows[index] = {};
        open_windows.clear();
    }
};

inline Agent* all_agents;
// The quickest model. A library that is loaded late may have only a few bytes of it.
inline __thread Agent* current __attribute__((tls_model("initial-exec")));

constexpr char out_of_memory[] = "there is no memory to check it";

// Null if there is no memory.
inline Agent* own_agent() try {
    if (current) return current;
    static const pthread_key_t key = [] {
        pthread_key_t key;
        pthread_key_create(&key, [](void* agent) { store(static_cast<Agent*>(agent)->is_taken, false); });
        return key;
    }();
    Agent* agent = load(all_agents);
    while (agent && !replace(agent->is_taken, false, true)) agent = agent->next;
    if (!agent) {
        agent = new (reserve<Agent>(1)) Agent;
        agent->shared_chunk = reserve<Chunk>(1);
        agent->is_taken = true;
        do agent->next = load(all_agents);
        while (!replace(all_agents, agent->next, agent));
    }
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, reinterpret_cast<void**>(&agent->stack.start), &agent->stack.size);
    pthread_attr_destroy(&attributes);
    agent->fibers = {};
    agent->launch_serial = 0;
    pthread_setspecific(key, agent);
    return current = agent;
} catch (const std::bad_alloc&) {
    return nullptr;
}

inline Finding finding_of(const Agent& a, Problem problem, u64 place, u32 kind = 0) {
    Finding finding = {problem};
    finding.own = {a.work->serial, a.block, place, a.thread, kind};
    return finding;
}

inline void set_address(Finding& finding, const Agent& a, u64 address, u64 size) {
    const Program* program = a.operation->program;
    finding.is_shared = program && holds(program->thread_locals, address - a.share.origin);
    finding.address = finding.is_shared ? address - a.share.origin : address;
    finding.size = size;
}

// Only an operation's first finding counts. But a read that came too soon is better told as a race.
inline void keep(Agent& a, const Finding& finding) {
    const std::lock_guard guard(a.work->finding_lock);
    Finding& kept = a.operation->finding;
    const bool is_same_read = kept.own.place == finding.own.place || kept.own.place == finding.other.place;
    const bool is_better =
        kept.problem == Problem::unwritten && finding.problem == Problem::race && is_same_read;
    if (kept.problem == Problem::none || is_better) kept = finding;
}

// By a hash of the page: whose write there is in doubt. Another core's write meanwhile would hide its value.
struct alignas(64) DoubtedPage {
    Agent* agent;
};
inline DoubtedPage doubted_pages[61];

inline void release_page(Agent& a) {
    if (Agent** page = std::exchange(a.held_page, nullptr); page && load(*page) == &a) store(*page, nullptr);
}

// Leaves by a long jump, so no caller may hold a lock or own memory.
[[noreturn]] inline void stop_kernel(Agent& a) {
    store(a.writing, 0), release_page(a);
    a.share.worker->fail(a.share.worker, "the checker stopped it", 0);
    __builtin_unreachable();
}

// A kernel stops there. A copy or a fill can do no harm, and goes on.
inline void report(Agent& a, const Finding& finding) {
    keep(a, finding);
    if (a.operation->program) stop_kernel(a);
}

inline void report_text(Agent& a, const char* text) {
    Finding finding = finding_of(a, Problem::other, 0);
    snprintf(finding.text, sizeof finding.text, "%s", text);
    report(a, finding);
}

// For a hook that may allocate. No exception may reach a kernel.
template <auto hook, class... T> auto guarded(T... arguments) -> decltype(hook(arguments...)) {
    try {
        return hook(arguments...);
    } catch (const std::bad_alloc&) {
    }
    report_text(*current, out_of_memory);
    __builtin_unreachable();  // a kernel stops at a report
}

}  // namespace gpuabstract::checks
