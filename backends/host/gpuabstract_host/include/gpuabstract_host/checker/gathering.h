// Reads of global memory that no forecast fits, as of `x[indices[i]]`. They are gathered, and go to the
// summaries as lists. The cells would be far slower, since all cores would write to the same ones.
//
// Their bounds and their values are checked at once. A race is found before the block next synchronises.
#pragma once

#include "bounds.h"
#include "shared_reads.h"

namespace gpuabstract::checks {

constexpr int list_price = 24;  // in reads

// As if they were made now, but by threads that have read no flag.
inline void tell_cells_of_gathered(Agent& a, const Run& run, u64 base) {
    const u32 thread = a.thread;
    u32 acquirers[most_warps] = {};
    std::swap(acquirers, a.acquirers);
    const auto recent_reads = a.recent_reads;
    run.each_access(0, [&](Span item, Access own) {
        a.thread = thread_of(own);
        check_in_cells(base + item.low, item.size(), reads, a.work->place_of(own));
    });
    std::swap(acquirers, a.acquirers);
    a.thread = thread, a.recent_reads = recent_reads;
}

inline void stop_gathering(Agent& a, Gathering& gathering) {
    gathering.credit = -1;
    Window& window = a.window_for(a.work->place_of(gathering.site), false);
    if (window.is_gathering() && window.site == gathering.site) window.close();
}

// Makes a run for each chunk that has any of the reads, and says how many those are.
inline int divide_among_chunks(const Agent& a, Gathering& gathering, u32 count) {
    const u64 first_chunk = gathering.extent.start / chunk_bytes;
    std::vector<Run>& runs = gathering.runs;
    runs.clear(), runs.resize((end_of(gathering.extent) - 1) / chunk_bytes - first_chunk + 1);
    std::vector<u32> counts(runs.size());
    std::vector<u32*> ends(runs.size());
    const u64* reads = gathering.reads;
    const auto chunk_of = [&](u32 i) { return (reads[i] >> 32) - first_chunk; };
    u64 differences = 0;
    for (u64 i = 0; i < count; ++i) differences |= (reads[i] ^ reads[0]) >> 32;
    for (u32 i = 0; i < count && differences; ++i) ++counts[chunk_of(i)];
    if (!differences) counts[chunk_of(0)] = count;
    for (u64 chunk = 0; chunk < runs.size(); ++chunk) {
        if (!counts[chunk]) continue;
        runs[chunk] = {{0, gathering.size}, a.now | gathering.site, a.block};
        List& list = *(runs[chunk].list = std::make_unique<List>());
        list.begin_block(0), list.items.assign(reads, reads + counts[chunk]);  // right if there is one chunk
        ends[chunk] = list.items.data();
    }
    for (u32 i = 0; i < count && differences; ++i) *ends[chunk_of(i)]++ = reads[i];
    int made = 0;
    for (Run& run : runs) {
        if (run.list) run.list->find_span(gathering.size), ++made;
    }
    return made;
}

inline void record_gathered(Agent& a, Gathering& gathering) {
    const u32 count = std::exchange(gathering.next, gathering.reads) - gathering.reads;
    if (!count) return;
    const int lists = divide_among_chunks(a, gathering, count);
    const int gain = count - list_price * lists - gathering.runs.size() / 4;
    const u64 first_chunk = gathering.extent.start / chunk_bytes;
    std::vector<Run>& runs = gathering.runs;
    if (gathering.credit >= 0)
        gathering.credit = std::min<long>(gathering.credit + gain, Gathering::first_credit);
    if (gathering.credit < 0) stop_gathering(a, gathering);
    for (u64 chunk = 0; chunk < runs.size(); ++chunk) {
        const u64 base = (first_chunk + chunk) * chunk_bytes;
        if (!runs[chunk].list || Summaries::of(shadow.chunk_at(base)).add_reads(runs[chunk], *a.operation))
            continue;
        stop_gathering(a, gathering);
        tell_cells_of_gathered(a, runs[chunk], base);
    }
}

inline void record_all_gathered(Agent& a) {
    for (const auto& gathering : a.gatherings) record_gathered(a, *gathering);
}

// Before the cells hear of any other access to this memory.
inline void stop_gathering_from(Agent& a, Range extent) {
    for (const auto& gathering : a.gatherings) {
        if (meet(gathering->extent, extent)) stop_gathering(a, *gathering), record_gathered(a, *gathering);
    }
}

inline bool may_gather(const Agent& a) { return a.may_claim && !a.has_acquired(); }

// For an instruction whose claims have cost more than they saved. Says whether its window is open for that.
inline bool begin_gathering(Agent& a, u64 address, int size, u64 place) {
    const u32 site = site_at(a, place, reads);
    const Pattern* pattern = site < Agent::pattern_count ? a.patterns[site] : nullptr;
    if (!may_gather(a) || !pattern || pattern->era != a.era || pattern->credit >= 0) return false;
    u64*& next = a.next_reads[Agent::slot_of(place, false)];
    u32 index = 0;
    while (index < a.gatherings.size() && &a.gatherings[index]->next != &next) ++index;
    if (index == a.gatherings.size()) a.gatherings.emplace_back(new Gathering(site, size, next));
    Gathering& gathering = *a.gatherings[index];
    if (gathering.credit < 0 || gathering.site != site) return false;
    const Extent extent = extent_for(a, address, size, reads, place);
    if (extent.space != global || !holds(extent, address, size)) return false;
    record_gathered(a, gathering);
    if (gathering.credit < 0 || load(shadow.chunk_at(address).cells_serial) == a.work->serial) return false;
    gathering.extent = extent;
    Window& window = a.window_for(place, false);
    if (!window.start) a.open_windows.push_back(&window - a.windows);
    window.place = place, window.site = site, window.space = global, window.extent = extent;
    place_window(window, extent, nullptr, 0, size);
    window.size = 0;  // so that check_thoroughly opens one of its own
    return true;
}

// Libraries and the host write with no hook, so only what still holds poison counts as unwritten.
GPUABSTRACT_QUICK_ bool is_poison(u64 address, u64 size) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(address);
    for (u64 i = 0; i < size; ++i) {
        if (bytes[i] != poison) return false;
    }
    return true;
}

inline bool may_be_unwritten(u64 address, u32 size) {
    Chunk* chunk = shadow.known_chunk_at(address);
    const u32 offset = address % chunk_bytes;
    return chunk && !load(chunk->pages[offset >> page_shift].is_exposed) &&
           has_blank(*chunk, offset, offset + size);
}

__attribute__((noinline)) inline void record_when_full(u64* end) {
    guarded<record_gathered, Agent&, Gathering&>(*current,
                                                 *reinterpret_cast<Gathering*>(end - Gathering::most));
}

template <u32 size> GPUABSTRACT_QUICK_ void add_gathered(Agent& a, u64 address, const Window& window) {
    u64*& next = a.next_reads[&window - a.windows];
    *next++ = address / chunk_bytes << 32 | address % chunk_bytes | a.thread << chunk_shift;
    if (size >= 4) a.note_read(address, a.who() | window.site);
    if (GPUABSTRACT_SELDOM_(u64(next) % sizeof Gathering::reads == 0)) record_when_full(next);
}

template <u32 size>
__attribute__((noinline)) void gather_with_care(u64 address, u64 place, const Window& window) {
    if (!may_gather(*current) || address % size ||
        (is_poison(address, size) && may_be_unwritten(address, size)))
        return check_in_cells(address, size, reads, place);
    add_gathered<size>(*current, address, window);
}

// For a read within its window.
template <u32 size> GPUABSTRACT_QUICK_ void gather(Agent& a, u64 address, u64 place, const Window& window) {
    if (GPUABSTRACT_SELDOM_(!may_gather(a) || address % size || is_poison(address, 1)))
        return gather_with_care<size>(address, place, window);
    add_gathered<size>(a, address, window);
}

}  // namespace gpuabstract::checks
