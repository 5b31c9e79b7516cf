// A kernel's loads and stores.
#pragma once

#include "claiming.h"
#include "locals.h"
#include "races.h"

namespace gpuabstract::checks {

// Gives a value to cells that the host may have written.
inline bool is_exposed(Spot spot) {
    if (!load(spot.page.is_exposed)) return false;
    const Access write = load(spot.cell.write);
    replace(spot.cell.write, write, write & ~blank);
    return true;
}

inline void note_guard(Agent& a, u64 address, u32 site) {
    const auto look = [&](u64 read, Access access) {
        if (read == address && thread_of(access) == a.thread && stamp_of(access) >= a.barrier_stamp)
            a.work->sites->sites[site].is_guarded = true;
    };
    const Agent::Read& recent = a.recent_reads[address / 4 % Agent::recent_count];
    look(recent.address, recent.access);
    each_claimed_read(a, a.thread, look);
}

__attribute__((noinline)) inline void prepare_window(Agent& a, Window& window, u64 address, u64 size,
                                                     u32 kind, u64 place) {
    const Extent extent = extent_for(a, address, size, kind, place);
    const u64 access_size = a.access_size;
    if (extent.space == shared && a.has_shared_reads(extent.start)) end_shared_reads(a);
    if (extent.space == global) stop_gathering_from(a, extent);
    a.access_size = access_size;
    open_window(a, window, extent, address, size, kind, place);
}

// Other cores have often just changed all three, and it takes no longer to fetch them together.
GPUABSTRACT_QUICK_ void prefetch_for_atomic(const Window& window, u64 address) {
    Cell& cell = window.chunk->cells.words[(address - window.start + window.offset) / 4];
    __builtin_prefetch(&cell), __builtin_prefetch(&extra_of(cell));
    __builtin_prefetch(reinterpret_cast<void*>(address), 1);
}

GPUABSTRACT_QUICK_ void check_thoroughly(Agent& a, u64 address, u64 size, u32 kind, u64 place) {
    if (kind != reads) finish_write(a);
    if (!size) return;
    a.access_size = size;
    Window& window = a.window_for(place, kind & writes);
    // A struct's padding is copied with the rest of it, so one byte with a value is enough.
    bool has_value = false, is_watched = false;
    for (u64 at = address, left = size; left;) {
        if (window.place != u32(place) || !holds({window.start, window.size}, at, left))
            prepare_window(a, window, at, left, kind, place);
        if (window.space == unwatched) break;
        is_watched = true;
        if (kind & is_atomic && address % size)
            report_at(a, Problem::misaligned, address, size, place, kind, size);
        const Access own = a.who() | window.site;
        if (kind & is_atomic) note_guard(a, address, window.site);
        if (kind & writes && !(kind & is_atomic)) store(a.writing, address);
        if (kind == reads) a.note_read(address, own);
        if (kind & is_atomic) prefetch_for_atomic(window, address);
        const u64 part = std::min(left, window.start + window.size - at),
                  origin = window.start - window.offset;
        a.has_divided_shared |= window.space == shared && (at | part) % 4;
        visit(*window.chunk, at - origin, part, [&](Spot spot) __attribute__((always_inline)) {
            has_value |= compare(a, spot, origin + spot.offset, window.space, own, kind) || is_exposed(spot);
        });
        at += part, left -= part;
    }
    if (!is_watched) return a.local_count ? check_locals(address, size, kind, place) : void();
    if (kind & reads && !has_value && is_poison(address, size)) {
        report_at(a, Problem::unwritten, address, size, place, kind);
        a.share.park_thread();
    }
    if (kind & is_strong) use_flag(a, address, size, kind, window);
}

__attribute__((noinline)) void check_in_cells(u64 address, u64 size, u32 kind, u64 place) {
    try {
        return check_thoroughly(*current, address, size, kind, place);
    } catch (const std::bad_alloc&) {
    }
    report_text(*current, out_of_memory);
}

// Says whether a plain access needs no more checking.
__attribute__((noinline)) inline bool claim(u64 address, u64 size, u32 kind, u64 place, u32 forecast) {
    Agent& a = *current;
    if (!guarded<is_claimed, Agent&>(a, address, size, kind, place, forecast)) return false;
    if (kind == writes) finish_write(a), store(a.writing, address);
    return true;
}

inline void check_access(u64 address, u64 size, u32 kind, u64 place) {
    if (current->muted_blocks) return;
    const Window& window = current->window_for(place, kind & writes);
    if (kind & is_strong || (window.place == u32(place) && holds({window.start, window.size}, address)))
        return check_in_cells(address, size, kind, place);
    if (!is_forecast(*current, address, size, kind, place) && !claim(address, size, kind, place, no_forecast))
        check_in_cells(address, size, kind, place);
}

// The rest is check_access again, with the usual cases of the cells first.

// For the cells of an access that is inside its window.
template <u32 size, u32 kind>
__attribute__((noinline)) void check_cells(u64 address, u64 place, Cell* cells, const Window& window) {
    Agent& a = *current;
    for (u32 i = 0; i < (size < 4 ? size : size / 4); ++i) {
        if (!(kind == writes ? write_quickly : read_quickly)(a, cells[i], a.who() | window.site,
                                                             window.space))
            return check_in_cells(address, size, kind, place);
    }
}

template <u32 size, u32 kind>
GPUABSTRACT_QUICK_ void check_in_window(Agent& a, u64 address, u64 place, const Window& window) {
    if (kind == reads && window.is_gathering()) return gather<size>(a, address, place, window);
    if (!window.words) return a.local_count ? check_locals(address, size, kind, place) : void();
    if (GPUABSTRACT_SELDOM_(address % std::min(size, 4u) || (kind == writes && a.has_doubts)))
        return check_in_cells(address, size, kind, place);
    Cell* cells =
        reinterpret_cast<Cell*>(window.words + (size < 4 ? address / 4 * 4 : address) * (sizeof(Cell) / 4));
    if (size < 4) {
        if (GPUABSTRACT_SELDOM_(load(cells->write) != divided))
            return check_in_cells(address, size, kind, place);
        cells = window.chunk->cells.bytes + window.offset + (address - window.start);
    }
    const Access own = a.who() | window.site;
    if (kind == writes) {
        store(a.writing, address);
    } else if (size >= 4) {
        a.note_read(address, own);
    }
    // All that the cell remembers comes first, or is this thread's read.
    const Access from = a.valid_from[window.space], until = a.until[window.space];
    for (u32 i = 0; i < (size < 4 ? size : size / 4); ++i) {
        const Access write = load(cells[i].write), read = load(cells[i].read);
        if (GPUABSTRACT_SELDOM_(write >= until || write < from))
            return check_cells<size, kind>(address, place, cells, window);
        if (read >= until && (read ^ own) >> site_bits) {
            if (kind == reads && needs_no_more_reads(a, read)) continue;
            return check_cells<size, kind>(address, place, cells, window);
        }
        store(cells[i].read, kind == writes ? 0 : own);
        if (kind == writes) store(cells[i].write, own);
    }
}

// A grid-stride loop is in another chunk at each turn.
template <u32 size, u32 kind>
__attribute__((noinline)) void check_elsewhere(u64 address, u64 place, u32 forecast, Window& window) {
    Agent& a = *current;
    const bool is_near =
        window.place == u32(place) && window.space == global && holds(window.extent, address, size);
    const Chunk* chunk = is_near ? shadow.known_chunk_at(address) : nullptr;
    if (chunk && address % size == 0 && load(chunk->cells_serial) == a.work->serial) {
        move_window(a, window, address, size);
    } else if (claim(address, size, kind, place, forecast)) {
        return;
    } else if (kind != reads || !guarded<begin_gathering, Agent&>(a, address, size, place)) {
        return check_in_cells(address, size, kind, place);
    }
    check_in_window<size, kind>(a, address, place, window);
}

template <u32 size, u32 kind> void check_plain(u64 address, u64 place, u32 forecast) {
    Agent& a = *current;
    if (a.muted_blocks) return;
    Window& window = a.window_for(place, kind == writes);
    if (window.place == u32(place) && address - window.start < window.starts)
        return check_in_window<size, kind>(a, address, place, window);
    if (forecast != no_forecast || !is_forecast(a, address, size, kind, place))
        check_elsewhere<size, kind>(address, place, forecast, window);
}

}  // namespace gpuabstract::checks
