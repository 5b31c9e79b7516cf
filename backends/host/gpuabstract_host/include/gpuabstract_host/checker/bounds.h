// Decides whether a kernel may use an address at all.
//
// It may use the arrays among its arguments, and any other region that it has a pointer to. A region that
// holds such an array is off limits outside it, unless the kernel was also given a bare address there.
// An instruction whose address is known to come from one array may use no other.
#pragma once

#include <string.h>

#include "origins.h"
#include "regions.h"

namespace gpuabstract::checks {

inline Range shared_variable(const Agent& a, const Range& row) {
    const Program& program = *a.operation->program;
    const bool is_dynamic = &row == program.shared + program.shared_count - 1;
    return {a.share.origin + row.start, is_dynamic ? a.share.launch->shape.shared_bytes : row.size};
}

inline Extent thread_local_extent(const Agent& a, u64 address) {
    const Program& program = *a.operation->program;
    for (const Range* row = program.shared; row != program.shared + program.shared_count; ++row) {
        if (holds(shared_variable(a, *row), address)) return {shared_variable(a, *row), shared};
    }
    for (const Range* row = program.indices; row != program.indices + program.index_count; ++row) {
        if (holds(*row, address - a.share.origin))
            return {{a.share.origin + row->start, row->size}, unwatched};
    }
    return {};
}

// A variable, or what lies between the gaps of two: literals and the compiler's tables.
inline Extent image_extent(const Program& program, u64 address, u32 kind) {
    const Range* before = last_from(program.variables, program.variable_count, address);
    if (before && holds(*before, address)) return {*before, global};
    const Range* after = before ? before + 1 : program.variables;
    const u64 start = before ? end_of(*before) + variable_gap : program.image.start;
    const u64 end = after == program.variables + program.variable_count ? end_of(program.image)
                                                                        : after->start - variable_gap;
    return start <= address && address < end && !(kind & writes) ? Extent{{start, end - start}, unwatched}
                                                                 : Extent{};
}

// Whether the arguments, their arrays or the module's variables hold an address that `is_sought`, and that
// is none of an array's. This is slow, and only done before a report.
template <class Test> bool has_bare_address(const Agent& a, Test is_sought) {
    const Operation& operation = *a.operation;
    const auto has_it = [&](Range words) {
        for (u64 word, at = words.start; at + sizeof word <= end_of(words); at += sizeof word) {
            memcpy(&word, reinterpret_cast<void*>(at), sizeof word);
            if (!is_sought(word)) continue;
            const Range* array = last_from(operation.arrays, operation.array_count, word);
            if ((!array || word > end_of(*array)) && !argument_at(a, word).name) return true;
        }
        return false;
    };
    const auto has_it_aligned = [&](Range range) {
        const u64 slack = std::min(-range.start % 8, range.size);
        return has_it({range.start + slack, range.size - slack});
    };
    const abi::Code& code = *a.share.launch->kernel->code;
    for (u32 i = 0; i < code.parameter_count; ++i) {
        if (has_it({u64(a.share.launch->arguments[i]), code.parameter_sizes[i]})) return true;
    }
    for (u64 i = 0; i < operation.argument_count; ++i) {  // one may be where an array starts
        const u64 address = operation.arguments[i].address;
        if (is_sought(address) && !argument_at(a, address).name) return true;
    }
    const Program& program = *operation.program;
    return std::any_of(operation.arrays, operation.arrays + operation.array_count, has_it_aligned) ||
           std::any_of(program.variables, program.variables + program.variable_count, has_it_aligned);
}

inline Extent global_extent(Agent& a, u64 address) {
    const Operation& operation = *a.operation;
    const Region region = regions.at(address);
    if (region.size) {
        const Range* array = last_from(operation.arrays, operation.array_count, end_of(region) - 1);
        const bool is_sliced = array && (end_of(*array) > region.start || array->start >= region.start);
        if (is_sliced && !has_bare_address(a, [&](u64 word) { return holds(region, word); })) return {};
        return {region, global};
    }
    // Nothing is known of this memory, not even where it ends.
    if (regions.is_freed(address) || !is_usable(address, reads)) return {};
    constexpr u64 reach = 1ul << 32;
    u64 start = 0;
    const auto leads_here = [&](u64 word) {
        return word > reach && address - word < reach &&
               !regions.has_any_in({start = word, address - word + 1});
    };
    return has_bare_address(a, leads_here) ? Extent{{start, address - start + chunk_bytes}, unwatched}
                                           : Extent{};
}

// Its size is 0 if the kernel may not use the address.
inline Extent extent_at(Agent& a, u64 address, u32 kind) {
    const Operation& operation = *a.operation;
    const Program& program = *operation.program;
    const Range* array = last_from(operation.arrays, operation.array_count, address);
    if (holds(program.image, address)) return image_extent(program, address, kind);
    if (array && holds(*array, address)) return {*array, global};
    const Range scratch = {u64(a.share.worker->scratch), abi::Worker::scratch_bytes};
    const Range indices = {u64(&a.indices), sizeof a.indices};
    for (Range own : {a.stack, a.fibers, scratch, indices, Range{u64(a.share.launch), sizeof(abi::Launch)}}) {
        if (holds(own, address)) return {own, unwatched};
    }
    const abi::Code& code = *a.share.launch->kernel->code;
    for (u32 i = 0; i < code.parameter_count; ++i) {
        const Range argument = {u64(a.share.launch->arguments[i]), code.parameter_sizes[i]};
        if (holds(argument, address)) return {argument, unwatched};
    }
    if (holds(program.thread_locals, address - a.share.origin)) return thread_local_extent(a, address);
    for (const Extent& known : a.known_extents) {
        if (holds(known, address)) return known;
    }
    const Extent extent = global_extent(a, address);
    if (a.known_extents.size() == 64) a.known_extents.clear();
    if (extent.size) a.known_extents.push_back(extent);
    return extent;
}

// A strided array may have gaps.
inline Extent part_of(const Operation& operation, const Argument& argument, u64 address) {
    const Range* array = last_from(operation.arrays, operation.array_count, address);
    if (!array || !holds(*array, address)) return {};
    const u64 start = std::max(array->start, argument.bounds.start);
    return {{start, std::min(end_of(*array), end_of(argument.bounds)) - start}, global};
}

// As extent_at, for one instruction.
inline Extent extent_for(Agent& a, u64 address, u64 size, u32 kind, u64 place) {
    if (const Argument* argument = argument_behind(a, place, kind)) {
        if (!holds(argument->bounds, address)) return {};
        if (!holds(a.operation->program->image, address)) return part_of(*a.operation, *argument, address);
    } else if (const Range* variable = variable_behind(a, place, kind); variable && !holds(*variable, address)) {
        return {};
    }
    hold_to_local(a, address, size, kind, place);
    return extent_at(a, address, kind);
}

inline void report_at(Agent& a, Problem problem, u64 address, u64 size, u64 place, u32 kind,
                      long number = 0) {
    Finding finding = finding_of(a, problem, place, kind);
    set_address(finding, a, address, size);
    finding.nearest = regions.nearest(address);
    finding.numbers[0] = number;
    if (a.operation->program) {
        if (const Argument* argument = argument_behind(a, place, kind))
            snprintf(finding.text, sizeof finding.text, "%s", argument->name);
        if (const Range* variable = variable_behind(a, place, kind)) finding.numbers[1] = variable->start;
    }
    // The other threads may yet show that it only came too soon.
    problem == Problem::unwritten ? keep(a, finding) : report(a, finding);
}

// Where a shared variable's cells start in the agent's own chunk.
inline u32 offset_of_shared(Agent& a, Range variable) {
    for (const auto& [known, offset] : a.shared_offsets) {
        if (known.start == variable.start) return offset;
    }
    const u32 offset = a.shared_used;
    a.shared_used += (variable.size + 15) / 16 * 16;
    if (a.shared_used > chunk_bytes) report_text(a, "it uses more shared memory than the checker can follow");
    a.shared_offsets.emplace_back(variable, offset);
    return offset;
}

inline u32 site_at(const Agent& a, u64 place, u32 kind) {
    const Range image = a.operation->program->image;
    return holds(image, place) ? a.work->sites->number(place - image.start, kind) : kind;
}

GPUABSTRACT_QUICK_ void place_window(Window& window, Range range, Chunk* chunk, u32 offset, u64 access_size) {
    window.start = range.start, window.size = range.size, window.chunk = chunk, window.offset = offset;
    window.starts = range.size < access_size ? 0 : range.size - access_size + 1;
    window.words = chunk ? u64(chunk->cells.words) - (range.start - offset) / 4 * sizeof(Cell) : 0;
}

// To the chunk that has the address, within the same extent.
GPUABSTRACT_QUICK_ void move_window(const Agent& a, Window& window, u64 address, u64 access_size) {
    const u64 chunk_start = address / chunk_bytes * chunk_bytes,
              start = std::max(window.extent.start, chunk_start);
    const Range range = {start, std::min(end_of(window.extent), chunk_start + chunk_bytes) - start};
    Chunk* chunk = window.space == global ? &with_cells(shadow.chunk_at(address), *a.operation) : nullptr;
    place_window(window, range, chunk, start - chunk_start, access_size);
}

inline void refuse_strays(Agent& a, u64 address, u64 size, u32 kind, u64 place) {
    for (const Stray& stray : a.strays) {
        const Range bounds = stray.argument->bounds;
        if (stray.thread != a.thread || !holds(stray, address) || holds(bounds, address, size)) continue;
        Finding finding = finding_of(a, Problem::outside, place, kind);
        set_address(finding, a, holds(bounds, address) ? end_of(bounds) : address, size);
        snprintf(finding.text, sizeof finding.text, "%s", stray.argument->name);
        report(a, finding);
    }
}

// Checks the whole access. The window may end sooner, with its chunk.
inline void open_window(Agent& a, Window& window, Extent extent, u64 address, u64 size, u32 kind, u64 place) {
    refuse_strays(a, address, size, kind, place);
    if (!holds(extent, address, size)) {
        const u64 first_outside = extent.size ? end_of(extent) : address;
        report_at(a, Problem::outside, first_outside, size, place, kind);
    }
    if (!window.start) a.open_windows.push_back(&window - a.windows);
    window.place = place;
    window.site = site_at(a, place, kind);
    window.space = extent.space;
    window.extent = extent;
    if (extent.space != shared) return move_window(a, window, address, a.access_size);
    place_window(window, extent, a.shared_chunk, offset_of_shared(a, extent), a.access_size);
}

}  // namespace gpuabstract::checks
