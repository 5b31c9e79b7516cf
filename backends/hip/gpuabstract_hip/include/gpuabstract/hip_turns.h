// The top of the loop that compiler/turns.py makes of a kernel whose lanes cannot simply run in step.
#pragma once

#include "hip_warps.h"

namespace gpuabstract {

GPUABSTRACT_DEVICE_ unsigned word_of(unsigned word, unsigned lane) {
    return __builtin_amdgcn_readlane(word, lane);
}

// The lanes that have a warp function in common with all the living lanes that their mask names. If
// nothing else can move, the program has named lanes that will never come, and some go on without them.
GPUABSTRACT_DEVICE_ WaveMask lanes_that_meet(Meeting kind, WaveMask mask, WaveMask living, bool can_move) {
    WaveMask ready = 0, alike = 0;
    for (WaveMask left = wave_ballot(kind < Meeting::catch_up); left; left &= ~alike) {
        const unsigned first = __builtin_ctzll(left);
        const WaveMask named = WaveMask(word_of(mask >> 32, first)) << 32 | word_of(mask, first);
        alike = wave_ballot((unsigned(kind) == word_of(unsigned(kind), first)) & (mask == named));
        if (!(named & living & ~alike)) ready |= alike;
    }
    return ready || can_move ? ready : alike;
}

// Whether no lane of this one's warp is at an earlier place, of those that are given.
GPUABSTRACT_DEVICE_ bool is_hindmost(WaveMask lanes, unsigned place) {
    bool is_last = true;
    for (; lanes; lanes &= lanes - 1) {
        const unsigned other = __builtin_ctzll(lanes);
        is_last &= (other - warp_start() >= warpSize) | (word_of(place, other) >= place);
    }
    return is_last;
}

// All lanes call this together, each with what it waits for, and where. Returns whether the lane may go on.
// `kinds` is a constant with a bit for each kind of meeting in the kernel.
extern "C" GPUABSTRACT_DEVICE_ __attribute__((__used__)) bool gpuabstract_take_turn(
    Meeting kind, WaveMask mask, unsigned word, unsigned source, unsigned place, unsigned kinds,
    WaveMask* answer) {
    const auto any = [=](Meeting one) { return kinds >> unsigned(one) & 1 && wave_ballot(kind == one); };
    const WaveMask living = wave_ballot(kind != Meeting::end);
    if (!living) return true;

    const WaveMask pausing = wave_ballot(kind == Meeting::pause);
    if (!pausing && !wave_ballot(kind < Meeting::sync_block)) {
        if (any(Meeting::sync_grid)) __ockl_grid_sync();
        else if (any(Meeting::count_in_block)) *answer = block_count(word);
        else if (any(Meeting::sync_block)) block_barrier();
        return kind != Meeting::end;
    }
    const WaveMask catching_up = any(Meeting::catch_up) ? wave_ballot(kind == Meeting::catch_up) : 0;
    const WaveMask ready =
        lanes_that_meet(kind, mask << warp_start(), living, pausing | catching_up) | pausing;
    const bool is_hindmost_here = is_hindmost(catching_up ? catching_up | ready : 0, place);
    const bool is_ready = kind == Meeting::catch_up ? is_hindmost_here : ready >> wave_lane() & 1;
    wave_barrier();
    const unsigned theirs = permute(word, source);
    const LaneMask votes = warp_ballot(is_ready & (word != 0)) & mask;
    *answer = kind == Meeting::ballot ? votes : theirs;
    return is_ready;
}

}  // namespace gpuabstract
