// Checks in one go what all of a block's threads will do at an instruction, going by what the first one does.
//
// Each of its turns there, as in a loop, makes a claim, and once they move on evenly a claim is for many.
// Threads that do as forecast (hooks.h) only count their turns. One that does not starts afresh, and an
// instruction where that is the rule has its reads gathered, or else is left to the cells.
#pragma once

#include "gathering.h"
#include "patterns.h"

namespace gpuabstract::checks {

// In accesses that are checked one by one.
constexpr int claim_price = 40, greatest_loss = 256, first_credit = 1536, most_credit = 1 << 16;

// Calls `look` for each claim with accesses that its summary lacks: another core closed it just as they were
// made.
template <class Look> void withdraw(Agent& a, Pattern& pattern, Look look) {
    if (!pattern.count) return;
    long gain = 0;
    const Claim& last = *pattern.claims[pattern.count - 1];
    const u32 streak = pattern.streak + last.turns_of(last.box.rank_at(0, 0));
    for (u32 i = pattern.count; i--;) {
        Claim& claim = *pattern.claims[i];
        if (!claim.summaries || !claim.summaries->close(claim)) {
            const u32 logged_count = claim.logged_count;
            claim.withdraw_forecast();
            claim.count_hits([&](const Box& box, int turns, const Ranks* ranks) {
                if (!claim.is_shared) return;
                a.shared_reads.push_back({claim.base, claim.access, box, turns, claim.turn_step});
                if (ranks) a.shared_reads.back().ranks = *ranks;
            });
            if (claim.summaries && claim.logged_count != logged_count) look(claim);
        }
        gain += long(claim.logged_count) - claim_price - claim.box.width * claim.box.height / 4;
    }
    pattern.lone_streaks += streak >= long_streak && last.logged_count <= last.turns;
    pattern.end_streak(streak);
    const Box& widest = pattern.claims[0]->box;
    std::fill(pattern.forecast->turns + widest.rank_at(0, 0), pattern.forecast->turns + widest.end_rank(), 0);
    pattern.credit = std::min<long>(pattern.credit + std::max<long>(gain, -greatest_loss), most_credit);
    pattern.count = 0;
    store(pattern.turns, 0);
}

// Those that a summary has already do no harm there.
inline void tell_cells_of_claim(Agent& a, const Claim& claim) {
    const u64 place = a.work->place_of(claim.access);
    const u32 thread = a.thread;
    for (int row = 0; row < claim.box.height; ++row) {
        for (int column = 0; column < claim.box.width; ++column) {
            a.thread = claim.box.rank_at(column, row);
            for (u32 turn = 0; turn < claim.turns_of(a.thread); ++turn)
                check_in_cells(claim.address_at(column, row, turn), claim.box.size,
                               claim.is_write ? writes : reads, place);
        }
    }
    a.thread = thread;
}

inline void end_claims(Agent& a, Pattern& pattern) {
    withdraw(a, pattern, [&](const Claim& claim) { tell_cells_of_claim(a, claim); });
}

inline void end_all_claims(Agent& a) {
    for (Pattern* pattern : a.claimants) end_claims(a, *pattern);
    record_all_gathered(a);
    a.claims_locals = false;
}

// Those of a kernel that was stopped.
inline void abandon_claims(Agent& a) {
    for (Pattern* pattern : a.claimants) withdraw(a, *pattern, [](const Claim&) {});
    for (const auto& gathering : a.gatherings) gathering->next = gathering->reads;
    a.claimants.clear();
    forget_shared_reads(a);
}

// Calls `look` with the address and the access of a thread's latest read at each instruction that has claims.
template <class Look> void each_claimed_read(const Agent& a, u32 rank, Look look) {
    for (const Pattern* pattern : a.claimants) {
        const u32 turns =
            pattern->turns && !pattern->claims[0]->is_write ? pattern->forecast->turns[rank] : 0;
        if (turns) look(pattern->address_at(rank, turns - 1), pattern->claims[0]->access | rank << site_bits);
    }
}

// Until the next barrier.
inline void stop_claiming(Agent& a) {
    if (!std::exchange(a.may_claim, false)) return;
    const u32* block = a.share.launch->shape.block;
    for (u32 rank = 0; rank < block[0] * block[1] * block[2] && !a.claimants.empty(); ++rank)
        each_claimed_read(a, rank, [&](u64 address, Access read) { a.note_read(address, read); });
    end_all_claims(a);
}

// Before anything else is done with a variable that they are of, or before a part of the block synchronises.
inline void end_shared_reads(Agent& a) {
    if (a.variables_read.empty()) return;
    for (Pattern* pattern : a.claimants) {
        if (pattern->turns && pattern->claims[0]->is_shared)
            end_claims(a, *pattern), pattern->credit -= greatest_loss;
    }
    tell_cells_of_shared_reads(a);
}

// The offsets usually stay as they are from turn to turn, and from block to block.
inline void draw(Forecast& forecast, Box& drawn, const Box& box) {
    const auto shape = [](const Box& b) {
        return std::tie(b.step_x, b.step_y, b.x, b.y, b.width, b.height, b.block_width);
    };
    if (shape(drawn) == shape(box)) return;
    if (drawn.width)
        std::fill(forecast.offsets + drawn.rank_at(0, 0), forecast.offsets + drawn.end_rank(), 0);
    drawn = box;
    for (long row = 0; row < box.height; ++row) {
        u64 offset = Forecast::far + long(box.x) * box.step_x + (box.y + row) * box.step_y;
        for (long column = 0; column < box.width; ++column, offset += box.step_x)
            forecast.offsets[box.rank_at(column, row)] = offset;
    }
}

// For a thread whose loop has ended sooner than its last claim. Fails if another thread has gone farther.
inline bool shorten_last_claim(Pattern& pattern, u32 turn) {
    Claim& claim = *pattern.claims[pattern.count - 1];
    const u32* taken = pattern.forecast->turns;
    if (turn <= claim.turn ||
        *std::max_element(taken + claim.box.rank_at(0, 0), taken + claim.box.end_rank()) > turn)
        return false;
    std::unique_lock<BriefLock> guard;
    if (claim.summaries) guard = std::unique_lock(claim.summaries->lock());
    std::fill(pattern.forecast->origins + turn, pattern.forecast->origins + pattern.turns, 0);
    claim.turns = turn - claim.turn;
    store(pattern.turns, turn);
    return true;
}

// Ends the pattern's claims, unless the present thread has kept to them all and takes another turn.
inline void prepare_turn(Agent& a, Pattern& pattern, u64 address, u64 size) {
    const u32 turn = pattern.forecast->turns[a.thread];
    if (pattern.stamp != a.stamp) {
        const u32* block = a.share.launch->shape.block;
        pattern.stamp = a.stamp, pattern.lone_streaks = 0;
        pattern.credit += block[0] * block[1] * block[2] / claim_price;  // beside a block, one claim is cheap
        a.claimants.push_back(&pattern);
    }
    const bool is_like_first = pattern.turns && size == u64(pattern.claims[0]->box.size) &&
                               (pattern.extent.space == shared) == pattern.claims[0]->is_shared;
    if (is_like_first && turn < Forecast::most_turns &&
        (turn == pattern.turns || shorten_last_claim(pattern, turn)))
        return learn_turn_step(pattern, address - pattern.address_at(a.thread, turn - 1));
    if (turn < pattern.turns && !pattern.began_midway) learn_steps(a, pattern, turn, address);
    end_claims(a, pattern);
    pattern.began_midway = turn;
}

__attribute__((noinline)) inline bool make_claim(Agent& a, Pattern& pattern, u64 address, u64 size,
                                                 u32 kind) {
    if (!holds(pattern.extent, address, size))
        pattern.extent = extent_for(a, address, size, kind, a.work->place_of(pattern.site));
    prepare_turn(a, pattern, address, size);
    const Space space = pattern.extent.space;
    if ((space == shared && kind == writes) || (space == unwatched && a.local_count) ||
        !holds(pattern.extent, address, size))
        return pattern.credit = -1, false;
    if (const u64 part = end_of(scope_of(pattern, address)) - address; part < size) {
        end_claims(a, pattern);
        const bool is_sound = make_claim(a, pattern, address, part, kind) &&
                              make_claim(a, pattern, address + part, size - part, kind);
        return end_claims(a, pattern), is_sound;
    }

    if (pattern.count == pattern.claims.size()) pattern.claims.push_back(std::make_unique<Claim>());
    Claim& claim = *pattern.claims[pattern.count];
    const int width = pattern.width, x = a.thread % width, y = a.thread / width;
    const int step_x = pattern.step_x.value_or(0), step_y = pattern.step_y.value_or(0);
    claim.base = scope_of(pattern, address).start;
    claim.turn = pattern.turns, claim.turn_step = pattern.turn_step;
    claim.access = a.now | pattern.site, claim.block = a.block;
    claim.is_write = kind == writes, claim.is_shared = space == shared;
    claim.agent = &a, claim.forecast = pattern.forecast;
    const auto shape = [&](u32 turns) {
        claim.turns = turns;
        claim.box = {int(address - claim.base), int(size), step_x, step_y, x, y, 1, 1, width};
        if (pattern.lone_streaks < most_lone_streaks)
            widen(a, pattern, claim, kind == writes && space == global);
    };
    const auto announce = [&] {
        Forecast& forecast = *claim.forecast;
        draw(forecast, a.drawn[&forecast - a.forecasts], claim.box);
        u64 origin = address + Forecast::bias - forecast.offsets[a.thread];
        for (u64 turn = claim.turn, end = turn + claim.turns, step = claim.turn_step; turn < end;
             ++turn, origin += step)
            forecast.origins[turn] = origin;
        forecast.turns[a.thread] = claim.turn + 1;
        ++pattern.count, store(pattern.turns, claim.turn + claim.turns);
    };
    shape(turns_ahead(pattern, address, size));
    const bool is_repeat = claim.turn && (claim.turns == 1 || !claim.turn_step) &&
                           pattern.address_at(a.thread, claim.turn - 1) == address;
    a.claims_locals |= space == unwatched;
    claim.summaries = nullptr;
    if (space == shared) {
        const auto may_read = [&] {
            return may_all_read(a, claim.whole_box(), offset_of_shared(a, pattern.extent));
        };
        if (!may_read() && (claim.turns == 1 || (shape(1), !may_read()))) return false;
        begin_shared_reads(a, pattern.extent.start);
    } else if (space == global && !is_repeat) {
        claim.summaries = &Summaries::of(shadow.chunk_at(address));
        if (claim.summaries->open(claim, *a.operation, announce)) return true;
        // Only its later turns may be in doubt.
        return claim.turns > 1 && (shape(1), claim.summaries->open(claim, *a.operation, announce));
    }
    return announce(), true;
}

// Says whether a plain access that was not forecast needs no more checking.
// `number` is its instruction's forecast, if it has one.
inline bool is_claimed(Agent& a, u64 address, u64 size, u32 kind, u64 place, u32 number) {
    if (size - 1 >= Box::largest_item) return false;
    if (!a.may_claim && !holds(a.operation->program->thread_locals, address - a.share.origin)) return false;
    const u32 site = site_at(a, place, kind);
    if (site < Sites::unplaced || site >= Agent::pattern_count) return false;
    if (!a.patterns[site]) store(a.patterns[site], new Pattern{});
    Pattern& pattern = *a.patterns[site];
    if (pattern.era != a.era) {
        pattern.era = a.era, pattern.site = site, pattern.credit = first_credit;
        pattern.forecast = &a.forecasts[number == no_forecast ? no_forecast + site : number];
        pattern.extent = {}, pattern.step_x = pattern.step_y = {};
        pattern.turn_step = pattern.usual_streak = 0, pattern.width = a.share.launch->shape.block[0];
    }
    if (pattern.credit < 0) return false;
    if (!make_claim(a, pattern, address, size, kind)) return pattern.credit -= claim_price, false;
    if (number == no_forecast) a.shortcut_for(place, kind == writes) = {place, size, a.era, pattern.forecast};
    return true;
}

// The test of compiler/forecasts.py, for an instruction that does not make it itself.
GPUABSTRACT_QUICK_ bool is_forecast(Agent& a, u64 address, u64 size, u32 kind, u64 place) {
    const Shortcut& shortcut = a.shortcut_for(place, kind == writes);
    if (shortcut.place != place || shortcut.size != size || shortcut.era != a.era) return false;
    Forecast& forecast = *shortcut.forecast;
    u32& turn = forecast.turns[a.thread];
    return address + Forecast::bias == load(forecast.origins[turn]) + forecast.offsets[a.thread] && ++turn;
}

}  // namespace gpuabstract::checks
