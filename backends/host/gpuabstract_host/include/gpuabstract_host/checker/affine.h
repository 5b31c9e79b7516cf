// Integers that go up or down evenly from each thread to the next, through a rectangle of blocks.
#pragma once

#include <algorithm>
#include <array>

#include "basics.h"

namespace gpuabstract::checks {

// The last three are for loops within each other, while a survey skips their turns (turns.h).
enum Dimension { along_x, along_y, along_z, along_blocks, along_block_rows, along_turns, axis_count = 8 };

// What each thread has in the low `size` bytes of a word, as a signed number. It wraps in none of them.
struct Affine {
    long base;  // for the first thread of the first block
    std::array<long, axis_count> steps;
    u32 size;  // 0 if nothing is known

    static Affine constant(long number) { return {number, {}, 8}; }

    long turn_bits() const { return steps[5] | steps[6] | steps[7]; }
    long step_bits() const { return steps[0] | steps[1] | steps[2] | steps[3] | steps[4] | turn_bits(); }
    bool is_uniform() const { return size && !step_bits(); }
    bool is_same_as(const Affine& other) const {
        return size == other.size && base == other.base && steps == other.steps;
    }
};

// The low bytes of a number, as a signed one.
inline long wrapped(long number, u32 size) { return long(u64(number) << (64 - 8 * size)) >> (64 - 8 * size); }

// A box of threads, the same in each block of a rectangle. An affine value is true to those threads, and no
// others. Operands are of one size, or else unknown.
struct Piece {
    using Wide = __int128;

    struct Bounds {
        Wide lowest, highest;

        bool holds(Bounds other) const { return lowest <= other.lowest && other.highest <= highest; }
        // For the addresses of items of these sizes.
        bool meets(long size, Bounds other, long others_size) const {
            return lowest < other.highest + others_size && other.lowest < highest + size;
        }
    };

    std::array<int, axis_count> firsts, counts;

    int threads() const { return counts[along_x] * counts[along_y] * counts[along_z]; }  // in a block
    double all_threads() const { return double(threads()) * counts[along_blocks] * counts[along_block_rows]; }

    // With only the first thread along `end` and the axes after it.
    Bounds bounds(const Affine& value, int end = axis_count) const {
        Bounds found = {value.base, value.base};
        for (int axis = 0; axis < axis_count; ++axis) {
            const Wide step = value.steps[axis];
            if (!step) continue;
            found.lowest += step * firsts[axis], found.highest += step * firsts[axis];
            if (axis < end) (step < 0 ? found.lowest : found.highest) += step * (counts[axis] - 1);
        }
        return found;
    }

    // How many along the axis, up to `most`, keep the value within the limits, if those at its start do.
    static int count_within(const Affine& value, Bounds limits, int axis, Bounds at_start, int most) {
        const Wide step = value.steps[axis], pace = step < 0 ? -step : step;
        const Wide room = step < 0 ? at_start.lowest - limits.lowest : limits.highest - at_start.highest;
        return room < pace * (most - 1) ? 1 + room / pace : most;
    }

    int count_within(const Affine& value, Bounds limits, int axis) const {
        return count_within(value, limits, axis, bounds(value, axis), counts[axis]);
    }

    // Drops blocks until the value is within the limits. Fails if it would have to drop the first.
    bool keep_within(const Affine& value, Bounds limits) {
        const Bounds first = bounds(value, along_blocks);
        if (!limits.holds(first)) return false;
        counts[along_blocks] = count_within(value, limits, along_blocks, first, counts[along_blocks]);
        if (value.steps[along_block_rows] && counts[along_block_rows] > 1)
            counts[along_block_rows] = count_within(value, limits, along_block_rows);
        return true;
    }

    // a + b * factor. An overflow is unknown, as the copy with no checks may take it for impossible.
    Affine sum(const Affine& a, const Affine& b, long factor, u32 size) const {
        if (!a.size || !b.size) return {};
        bool overflows = false;
        const auto term = [&](long of_a, long of_b) {
            overflows |= __builtin_mul_overflow(of_b, factor, &of_b);
            overflows |= __builtin_add_overflow(of_a, of_b, &of_a);
            return of_a;
        };
        Affine value = {term(a.base, b.base), {}, size};
        for (int axis = 0; axis < axis_count; ++axis) value.steps[axis] = term(a.steps[axis], b.steps[axis]);
        return overflows ? Affine{} : if_fitting(value);
    }

    Affine product(const Affine& a, const Affine& b) const {
        if (b.is_uniform()) return sum(Affine::constant(0), a, b.base, a.size);
        return a.is_uniform() ? sum(Affine::constant(0), b, a.base, a.size) : Affine{};
    }

    Affine narrowed(const Affine& value, u32 size) const {
        if (value.size <= size) return value.size == size ? value : Affine{};
        return if_fitting({wrapped(value.base, size), value.steps, size});
    }

    Affine zero_extended(Affine value) const {
        if (!value.size || value.size == 8) return value;
        const Bounds all = bounds(value);
        if (all.lowest < 0 && all.highest >= 0) return {};
        return {value.base + (all.lowest < 0 ? 1l << 8 * value.size : 0), value.steps, 8};
    }

    // With a mask that treats alike all the bits in which threads differ, as in `2 * i | 1` or `address & 3`.
    template <class Operation> Affine bitwise(Affine a, Affine b, Operation operation) const {
        if (!b.is_uniform()) std::swap(a, b);
        if (!a.size || !b.is_uniform()) return {};
        const u64 steps = a.step_bits();
        const long varying = -(steps & -steps), high = b.base & varying;
        if (high && high != varying) return {};
        const long sign = (operation(varying, high) != 0) - (operation(0l, high) != 0);
        for (long& step : a.steps) step = u64(step) * sign;
        a.base = operation(a.base, b.base);
        return a;
    }

    Affine shifted_right(Affine value, u32 count) const {
        if (const Bounds all = bounds(value); value.size && all.lowest >> count == all.highest >> count)
            return {long(all.lowest >> count), {}, value.size};
        for (long& step : value.steps) {
            if (step & ((1ul << count) - 1)) return {};
            step >>= count;
        }
        value.base >>= count;
        return value;
    }

    Affine if_fitting(const Affine& value) const {
        const Bounds all = bounds(value);
        const Wide limit = 1ul << (8 * value.size - 1);
        return all.lowest >= -limit && all.highest < limit ? value : Affine{};
    }
};

}  // namespace gpuabstract::checks
