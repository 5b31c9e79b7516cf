// Divides what some blocks of a plan will do among the chunks, and drops the blocks that may leave their
// bounds.
#pragma once

#include <limits.h>

#include "bounds.h"
#include "overlaps.h"

namespace gpuabstract::checks {

// As extent_at, for memory that is surely there. A fault in a batch would be of no particular thread.
inline Extent sure_extent_at(Agent& a, u64 address, u32 kind) {
    std::vector<Extent>& known = a.sure_extents[kind == writes];
    for (const Extent& extent : known) {
        if (holds(extent, address)) return extent;
    }
    const Extent extent = extent_at(a, address, kind);
    if (!extent.size || (extent.space != global && !holds(a.operation->program->image, address))) return {};
    if (!is_usable(address, kind) || (extent.space == global && !is_usable(end_of(extent) - 1, kind)))
        return {};
    if (known.size() == 32) known.clear();
    return known.emplace_back(extent);
}

inline MayRead may_read_for(Agent& a) {
    return
        [&a](Range bytes) { return holds(sure_extent_at(a, bytes.start, reads), bytes.start, bytes.size); };
}

// The part of an extent that the sweep's instruction is held to.
inline Extent held_part(Agent& a, const Sweep& sweep, Extent extent) {
    const Argument* argument = argument_behind(a, sweep.place, sweep.kind());
    const Range* own = argument ? &argument->bounds : variable_behind(a, sweep.place, sweep.kind());
    if (!own) return extent;
    const u64 start = std::max(extent.start, own->start), end = std::min(end_of(extent), end_of(*own));
    return start < end ? Extent{{start, end - start}, extent.space} : Extent{};
}

inline Extent extent_of(Agent& a, const Sweep& sweep, u64 address) {
    return held_part(a, sweep, sure_extent_at(a, address, sweep.kind()));
}

// Drops the blocks from the first on that leaves the extent. Fails if none would be left.
inline bool keep_within(Piece& piece, const Sweep& sweep, Range extent) {
    const Piece::Wide start = extent.start, end = end_of(extent);
    return piece.keep_within(sweep.address, {start - sweep.reach().low, end - sweep.reach().high});
}

// Each row of threads may have an extent of its own, in a strided array with gaps.
inline bool keep_rows_within(Agent& a, Piece& piece, const Sweep& sweep) {
    Piece row = piece;
    row.counts[along_y] = row.counts[along_z] = 1;
    for (int z = 0; z < piece.counts[along_z]; ++z) {
        for (int y = 0; y < piece.counts[along_y]; ++y) {
            row.firsts[along_y] = piece.firsts[along_y] + y, row.firsts[along_z] = piece.firsts[along_z] + z;
            const Extent extent = extent_at(a, row.bounds(sweep.address, along_x).lowest, sweep.kind());
            if (extent.space != global || !keep_within(row, sweep, held_part(a, sweep, extent))) return false;
        }
    }
    piece.counts[along_blocks] = row.counts[along_blocks];
    return true;
}

inline Part& add_part(Agent& a, const Sweep& sweep, u64 address, Run run) {
    run.access = a.now | site_at(a, sweep.place, sweep.kind()), run.block = a.block;
    return a.parts.emplace_back(
        Part{&Summaries::of(shadow.chunk_at(address)), &sweep, sweep.condition, std::move(run)});
}

// For one block's box at `address`, with an offset of 0. Drops the blocks in which a part leaves its chunk.
inline void add_boxes(Agent& a, const Sweep& sweep, u64 address, Box box, int turns, int& blocks) {
    const int turn_step = sweep.turn_step, block_step = sweep.address.steps[along_blocks];
    for (;;) {
        const auto span = [&] { return box.span().repeated(turn_step, turns); };
        const u64 start = address / chunk_bytes * chunk_bytes;
        const long offset = address - start;
        // How many copies of a span keep to the chunk. It is 0 if the first does not.
        const auto count_within = [&](Span first, long step, int most) -> int {
            const long below = offset + first.low, above = chunk_bytes - offset - first.high;
            if (below < 0 || above < 0) return 0;
            return step ? std::min<long>(most, 1 + (step < 0 ? below : above) / labs(step)) : most;
        };
        if (const int count = count_within(span(), block_step, blocks)) {
            blocks = count, box.offset = offset;
            add_part(a, sweep, address, {box, 0, 0, {}, 1, block_step, turns, turn_step});
            return;
        }
        // The longest step first, and the item's own bytes last.
        struct Axis {
            int step, *count, *position;
        };
        int unused = 0;
        Axis axis = {1, &box.size, &unused};
        for (Axis each : {Axis{box.step_x, &box.width, &box.x}, Axis{box.step_y, &box.height, &box.y},
                          Axis{turn_step, &turns, &unused}}) {
            if (*each.count > 1 && each.step && (axis.count == &box.size || abs(each.step) > abs(axis.step)))
                axis = each;
        }
        const int all = std::exchange(*axis.count, 1);
        const int count = *axis.count = std::max(count_within(span(), axis.step, all), 1);
        add_boxes(a, sweep, address, box, turns, blocks);
        *axis.count = all - count, *axis.position += count, address += long(axis.step) * count;
    }
}

// Drops the blocks from the first on that leaves its bounds. Fails if none would be left.
inline bool add_even_sweep(Agent& a, Piece& piece, const Sweep& sweep) {
    const auto& steps = sweep.address.steps;
    const Piece::Wide first = piece.bounds(sweep.address, along_x).lowest;
    const Extent extent = extent_of(a, sweep, first);
    if (!extent.size || !(keep_within(piece, sweep, extent) || keep_rows_within(a, piece, sweep)))
        return false;
    if (extent.space != global || sweep.follows_write) return true;
    if (std::max({labs(steps[along_x]), labs(steps[along_y]), labs(steps[along_blocks])}) > INT_MAX / 2)
        return false;
    const int width = a.indices.blockDim[0], height = a.indices.blockDim[1];
    for (int z = 0; z < piece.counts[along_z]; ++z) {
        const int row = piece.firsts[along_y] + (piece.firsts[along_z] + z) * height;
        const Box box = {0,
                         sweep.size,
                         int(steps[along_x]),
                         int(steps[along_y]),
                         piece.firsts[along_x],
                         row,
                         piece.counts[along_x],
                         piece.counts[along_y],
                         width};
        add_boxes(a, sweep, first + z * steps[along_z], box, sweep.turns, piece.counts[along_blocks]);
    }
    return true;
}

// Lists one sweep's addresses, block by block.
class Lister {
public:
    explicit Lister(const Sweep& sweep) : sweep_(&sweep) {}

    u32 condition() const { return sweep_->condition; }

    // If any of its threads make the access.
    bool add_block(Agent& a, int block) {
        const Sweep& sweep = *sweep_;
        Lanes& lanes = a.lanes;
        if (!lanes.work_out(sweep.term)) return false;
        const u32 condition = sweep.condition && !lanes.holds_for_all(sweep.condition) ? sweep.condition : 0;
        if (sweep.size_term) return add_stretches(a, block, condition);
        const Range all = lanes.reach(sweep.term, sweep.size, condition);
        if (!extent_.size) extent_ = extent_of(a, sweep, all.start);
        if (!holds(extent_, all.start, all.size)) return false;
        if (extent_.space != global || sweep.follows_write) return true;
        const long *addresses = lanes.values(sweep.term), *truths = lanes.values(condition);
        const u32 *ranks = lanes.ranks().data(), count = lanes.ranks().size();
        if (all.start / chunk_bytes == (end_of(all) - 1) / chunk_bytes) {
            List& list = list_at(a, all.start, block);
            list.span = list.span.joined(List::span_at(all.start, all.size));
            list.items.resize(list.items.size() + count);
            u32* next = &list.items.back() + 1 - count;
            for (u32 i = 0; i < count; ++i) next[i] = addresses[i] % chunk_bytes | ranks[i] << chunk_shift;
            if (!condition) return true;
            u32 kept = 0;
            for (u32 i = 0; i < count; ++i) next[kept] = next[i], kept += truths[i];
            return list.items.resize(list.items.size() - count + kept), true;
        }
        for (u32 i = 0; i < count; ++i) {
            if (condition && !truths[i]) continue;
            const Span item = List::span_at(addresses[i], sweep.size);
            if (item.high > long(chunk_bytes)) return false;
            List& list = list_at(a, addresses[i], block);
            list.span = list.span.joined(item);
            list.items.push_back(item.low | ranks[i] << chunk_shift);
        }
        return true;
    }

private:
    // Items whose sizes differ, and which may lie across chunks.
    bool add_stretches(Agent& a, int block, u32 condition) {
        Lanes& lanes = a.lanes;
        if (!lanes.work_out(sweep_->size_term)) return false;
        const long *addresses = lanes.values(sweep_->term), *sizes = lanes.values(sweep_->size_term),
                   *truths = lanes.values(condition);
        for (u32 i = 0; i < lanes.ranks().size(); ++i) {
            if ((condition && !truths[i]) || !sizes[i]) continue;
            if (!extent_.size) extent_ = extent_of(a, *sweep_, addresses[i]);
            if (!holds(extent_, addresses[i], sizes[i])) return false;
            for (u64 at = addresses[i], end = at + sizes[i]; at < end && extent_.space == global;) {
                const Span item = List::span_at(at, std::min(end - at, chunk_bytes - at % chunk_bytes));
                List& list = list_at(a, at, block);
                list.span = list.span.joined(item);
                list.items.push_back(item.low | lanes.ranks()[i] << chunk_shift);
                list.sizes.push_back(item.size());
                at += item.size();
            }
        }
        return true;
    }

    GPUABSTRACT_QUICK_ List& list_at(Agent& a, u64 address, u32 block) {
        const u64 chunk = address / chunk_bytes - extent_.start / chunk_bytes;
        if (chunk >= lists_.size()) lists_.resize(chunk + 1);
        List*& list = lists_[chunk];
        if (!list) {
            Part& part = add_part(a, *sweep_, address, {{0, sweep_->size}});
            part.condition = 0, part.is_irregular = true, part.run.list = std::make_unique<List>();
            list = part.run.list.get();
        }
        if (list->starts.size() <= block) list->begin_block(block);
        return *list;
    }

    const Sweep* sweep_;
    Extent extent_ = {};
    std::vector<List*> lists_;  // by chunk, from the extent's first
};

// Things to do for a block if any of its threads has a condition, in the order of a survey.
class Agenda {
public:
    Agenda(const Terms& terms, std::vector<u32> conditions) : conditions_(conditions), ends_(conditions) {
        for (u32 i = conditions.size(); i--;) {
            const auto follows = [&](u32 later) {
                while (later > conditions[i]) later = terms[later].within;
                return later == conditions[i];
            };
            u32& end = ends_[i] = i + 1;
            while (end < conditions.size() && follows(conditions[end])) end = ends_[end];
        }
    }

    template <class Task> bool all(Lanes& lanes, Task task) const {
        for (u32 i = 0; i < conditions_.size();) {
            if (!lanes.work_out(conditions_[i])) return false;
            if (conditions_[i] && !lanes.holds_for_any(conditions_[i])) {
                i = ends_[i];
            } else if (!task(i++)) {
                return false;
            }
        }
        return true;
    }

private:
    std::vector<u32> conditions_;
    std::vector<u32> ends_;  // of those that cannot hold without it, such as the later turns of a loop
};

// All that takes terms. The parts from `first_part` on are the itinerary's boxes.
inline void work_out_blocks(Agent& a, Itinerary& itinerary, u64 first_part, std::vector<Lister>& listers) {
    std::vector<u64> chosen;  // the parts that not all threads make
    for (u64 i = first_part; i < a.parts.size(); ++i) {
        if (a.parts[i].condition) chosen.push_back(i);
    }
    // A box is within bounds for all its threads. Otherwise safety rests on the terms.
    const bool is_critical = !listers.empty() || !itinerary.vetoes.empty();
    if (chosen.empty() && !is_critical) return;
    Lanes& lanes = a.lanes;
    lanes.prepare(itinerary.terms, itinerary.piece, a.indices.blockDim, may_read_for(a));
    int& blocks = itinerary.piece.counts[along_blocks];
    std::vector<u32> of_vetoes, of_lists;
    for (u32 veto : itinerary.vetoes) of_vetoes.push_back(itinerary.terms[veto].within);
    for (const Lister& lister : listers) of_lists.push_back(lister.condition());
    const Agenda vetoes(itinerary.terms, of_vetoes), lists(itinerary.terms, of_lists);
    const auto is_not_vetoed = [&](u32 i) {
        return lanes.work_out(itinerary.vetoes[i]) && !lanes.holds_for_any(itinerary.vetoes[i]);
    };
    const auto add_block = [&](int block) {
        if (!vetoes.all(lanes, is_not_vetoed)) return false;
        for (u64 index : chosen) {
            Part& part = a.parts[index];
            if (!lanes.work_out(part.condition)) return false;
            part.run.ranks.reserve(blocks);
            part.run.ranks.push_back(lanes.ranks_of(part.condition));
        }
        return lists.all(lanes, [&](u32 i) { return listers[i].add_block(a, block); });
    };
    for (int block = 0; block < blocks; ++block) {
        lanes.begin_block(block);
        if (!add_block(block)) blocks = block;
    }
    a.may_differ |= is_critical && lanes.has_overflow();
}

// For as many blocks from the present one on as keep within bounds, and says how many. Sweeps that not all
// threads make are quicker as boxes, but must then be in bounds for all of them, or else be listed.
inline int find_parts(Agent& a, Plan& plan, int blocks, bool lists_conditions) {
    const int column = a.indices.blockIdx[0] - plan.first[0], row = a.indices.blockIdx[1] - plan.first[1];
    const auto is_listed = [&](const Sweep& sweep) {
        return sweep.term && (lists_conditions || !sweep.address.size);
    };
    blocks = std::min<int>(blocks, plan.blocks - column);
    a.parts.clear(), a.may_differ = false;
    for (Itinerary& itinerary : plan.itineraries) {
        Piece& piece = itinerary.piece;
        piece.firsts[along_blocks] = column, piece.counts[along_blocks] = blocks;
        piece.firsts[along_block_rows] = row, piece.counts[along_block_rows] = 1;
        const u64 first_part = a.parts.size();
        std::vector<Lister> listers;
        for (const Sweep& sweep : itinerary.sweeps) {
            if (is_listed(sweep)) {
                listers.emplace_back(sweep);
            } else if (!add_even_sweep(a, piece, sweep)) {
                return 0;
            }
        }
        work_out_blocks(a, itinerary, first_part, listers);
        if (!(blocks = piece.counts[along_blocks])) return 0;
    }
    std::vector<Footprint> footprints;
    for (Itinerary& itinerary : plan.itineraries) {
        itinerary.piece.counts[along_blocks] = blocks;
        for (const Sweep& sweep : itinerary.sweeps) {
            if (is_listed(sweep) || sweep.follows_write) continue;
            const auto [lowest, highest] = itinerary.piece.bounds(sweep.address);
            footprints.push_back({&itinerary.piece,
                                  &sweep,
                                  {long(lowest) + sweep.reach().low, long(highest) + sweep.reach().high}});
        }
    }
    if (may_race(footprints)) {
        // Conditions may keep them apart, as in `if (i % 2) x[i] += x[i - 1]`.
        for (Part& part : a.parts) part.is_irregular |= part.condition != 0;
        const auto has_condition = [](const Footprint& each) { return each.sweep->condition; };
        footprints.erase(std::remove_if(footprints.begin(), footprints.end(), has_condition),
                         footprints.end());
        if (may_race(footprints)) return 0;
    }
    for (const Footprint& each : footprints) {
        for (u64 i = 0; each.is_irregular && i < a.parts.size(); ++i)
            a.parts[i].is_irregular |= a.parts[i].sweep == each.sweep;
    }
    return blocks;
}

}  // namespace gpuabstract::checks
