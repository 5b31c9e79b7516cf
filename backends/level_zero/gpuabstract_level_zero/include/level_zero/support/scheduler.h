// Decides whose wait is over, in a kernel that translator/machine.py has made a state machine. All threads
// come here together, whatever they wait for. A meeting returns whether another round is needed.
#pragma once

enum class Wait : unsigned { nothing, mask, catch_up, in_step, barrier, others, ended };

struct Thread {
    Wait wait;
    unsigned site;  // where it goes on; a lower one is earlier in the source
    unsigned mask;
    unsigned word;    // what it sends, and then what it gets
    unsigned source;  // the lane that it reads, or `vote`
    unsigned turn;    // which of the block's sums is next
};

constexpr unsigned vote = 32;

// Whether all that the mask names, and that have not ended, wait with the same mask. Their sites may differ.
static __device__ bool is_complete(const Thread& thread) {
    const bool waits = thread.wait == Wait::mask;
    unsigned missing = thread.mask & ballot(thread.wait != Wait::ended);
    for (unsigned left = ballot(waits); left;) {
        const bool is_alike = waits & (thread.mask == read_first(thread.mask, left));
        const unsigned alike = ballot(is_alike);
        missing &= is_alike ? ~alike : every_lane;
        left &= ~alike;
    }
    return waits & !missing;
}

// The lowest site of these lanes.
static __device__ unsigned hindmost(const Thread& thread, unsigned lanes) {
    unsigned least = ~0u;
    for (; lanes; lanes &= ballot(thread.site < least)) least = read_first(thread.site, lanes);
    return least;
}

extern "C" __device__ bool gpuabstract_meet_in_warp(Thread* thread) {
    bool goes = is_complete(*thread);
    if (!ballot(goes | (thread->wait == Wait::nothing))) {
        const unsigned spinning = ballot(thread->wait == Wait::others);
        const bool is_behind_them = thread->site < hindmost(*thread, spinning);
        const bool is_free = (thread->wait == Wait::in_step) & is_behind_them;
        unsigned stuck = ballot(is_free | (thread->wait == Wait::catch_up));
        // A mask that names a lane which will never come counts for the lanes that did.
        if (!stuck && !spinning) stuck = ballot(thread->wait == Wait::mask);
        if (!stuck) return false;
        goes = (stuck >> lane() & 1) & (thread->site == hindmost(*thread, stuck));
    }
    const unsigned sent = goes ? thread->word : 0;
    const unsigned votes = ballot(sent) & thread->mask;
    const unsigned read = gpuabstract_shuffle(every_lane, sent, thread->source % vote);
    if (goes) {
        thread->word = thread->source == vote ? votes : read;
        thread->wait = Wait::nothing;
    }
    return true;
}

// While one is added up, the next is cleared and the last may still be read, so a round needs one barrier.
// The driver's own sum over a block would take 4 KiB of shared memory.
static __device__ unsigned* sums() {
    static __attribute__((__shared__)) unsigned words[3];
    return words;
}

extern "C" __device__ void gpuabstract_start_block() {
    sums()[0] = 0;
    gpuabstract_sync_block();
}

// One sum counts the true predicates, the warps at a barrier, and the warps in which any thread gives way.
extern "C" __device__ bool gpuabstract_meet_in_block(Thread* thread) {
    constexpr unsigned at_barrier = 1 << 11, giving_way = 1 << 22;
    const bool waits = thread->wait == Wait::barrier, gives_way = thread->wait == Wait::others;
    const unsigned share = __builtin_popcount(ballot(waits & (thread->word != 0))) +
                           (ballot(waits) ? at_barrier : 0) + (ballot(gives_way) ? giving_way : 0);
    unsigned* current = sums() + thread->turn;
    thread->turn = (thread->turn + 1) % 3;
    if (lane() == 0) {
        __scoped_atomic_fetch_add(current, share, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
        sums()[thread->turn] = 0;
    }
    gpuabstract_sync_block();
    const unsigned sum = *current;
    if (gives_way | (waits & (sum < giving_way))) {
        thread->word = sum % at_barrier;
        thread->wait = Wait::nothing;
    }
    return sum;
}

// Returns its argument, in a way that no optimiser can follow or copy.
extern "C" __device__ unsigned gpuabstract_obscure(unsigned word) {
    return gpuabstract_shuffle(every_lane, word, lane());
}
