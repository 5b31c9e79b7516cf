// A stable radix sort. In each pass, a block orders its tile by one digit in shared memory, finds out where
// its keys of each digit belong, and writes them there as runs of neighbours.
#include <chain.cuh>
#include <digits.cuh>

namespace algorithms {

constexpr bool has_cargo = cargo != Cargo::none;
static_assert(threads >= radix, "a thread looks after each digit");

// sorting.py knows its size.
struct Room {
    Key keys[tile_items];
    Value values[has_cargo ? tile_items : 16];
    u32 counters[warps][radix];
    Index shifts[radix];  // from a place in the tile to one in the output
};

GPUABSTRACT_INLINE void* dynamic_memory() {
    extern __shared__ uint4 dynamic_words[];
    return dynamic_words;
}

// The sum over the threads before this one.
template <class T> GPUABSTRACT_INLINE T sum_before(T value) {
    __shared__ Words<T> room[warps];
    const T inclusive = scan_warp(value, Add());
    const T earlier = fold_warps(room, inclusive, radix / 32, Add()).before;
    return inclusive - value + (warp() ? earlier : 0);
}

// The lanes that have the same digit. The hardware's own instruction takes a step for each distinct value.
GPUABSTRACT_INLINE u32 lanes_with(u32 digit) {
    u32 lanes = all_lanes;
#pragma unroll
    for (u32 bit = 1; bit < radix; bit *= 2) {
#if GPUABSTRACT_CUDA
        // The same as below, for which NVIDIA's compiler takes twice the instructions.
        u32 alike;
        asm volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1;"
                     " @!set not.b32 %0, %0; }"
                     : "=r"(alike)
                     : "r"(digit & bit));
#else
        const u32 alike = __ballot_sync(all_lanes, digit & bit) ^ (digit & bit ? 0 : all_lanes);
#endif
        lanes &= alike;
    }
    return lanes;
}

// Apart from Part, or else Level Zero's translator cannot see that `used` is the same for all threads.
struct Held {
    Key keys[rows];
    Value values[rows];
};

// A thread's keys: one in each of its warp's rows. Past the end there are keys that stay last.
struct Part {
    Key (&keys)[rows];
    Value (&values)[rows];
    int used;  // rows
    Room& room = *static_cast<Room*>(dynamic_memory());

    GPUABSTRACT_INLINE Part(Held& held, int used) : keys(held.keys), values(held.values), used(used) {}
    GPUABSTRACT_INLINE u32 index(int row) const { return (warp() * used + row) * 32 + lane(); }

    template <class Visit> GPUABSTRACT_INLINE void each_row(Visit visit) const {
#pragma unroll
        for (int r = 0; r < rows; ++r) {
            if (r < used) visit(r);
        }
    }

    GPUABSTRACT_INLINE void load_keys(const void* from, u64 start, u32 size, bool descending) {
        const Key* mine = static_cast<const Key*>(from) + start + index(0);
        const Key filler = descending ? Keys::first() : Keys::last();
        if (size == tile_items) each_row([&](int r) { keys[r] = mine[r * 32]; });
        else each_row([&](int r) { keys[r] = index(r) < size ? mine[r * 32] : filler; });
    }

    GPUABSTRACT_INLINE void load_values(const void* from, u64 start, u32 size) {
        if constexpr (has_cargo) {
            const u64 mine = start + index(0);
            if (size == tile_items) each_row([&](int r) { values[r] = load_value(from, mine + r * 32); });
            else each_row([&](int r) { values[r] = index(r) < size ? load_value(from, mine + r * 32) : 0; });
        }
    }

    // How many of the tile's keys have the digit that this thread looks after.
    GPUABSTRACT_INLINE u32 count(Digit digit) {
        u32* counters = room.counters[warp()];
#pragma unroll
        for (u32 d = 0; d < radix; d += 32) counters[d + lane()] = 0;
        __syncwarp();
        each_row([&](int r) { atomicAdd(counters + digit(keys[r]), 1u); });
        __syncthreads();
        u32 sum = 0;
        if (threadIdx.x < radix) {
#pragma unroll
            for (int w = 0; w < warps; ++w) sum += room.counters[w][threadIdx.x];
        }
        return sum;
    }

    // Puts the keys into the room in order, with no barrier after. Returns where this thread's digit starts.
    GPUABSTRACT_INLINE u32 arrange(Digit digit, u32 count) {
        const u32 start = sum_before(count);
        if (threadIdx.x < radix) {
            u32 next = start;
#pragma unroll
            for (int w = 0; w < warps; ++w) {
                const u32 own = room.counters[w][threadIdx.x];
                room.counters[w][threadIdx.x] = next;
                next += own;
            }
        }
        __syncthreads();
        u32* counters = room.counters[warp()];
        each_row([&](int r) {
            const u32 d = digit(keys[r]), alike = lanes_with(d), place = counters[d] + __popc(alike & lower_lanes());
            __syncwarp();
            if (alike >> lane() == 1) counters[d] = place + 1;
            __syncwarp();
            room.keys[place] = keys[r];
            if constexpr (has_cargo) room.values[place] = values[r];
        });
        return start;
    }

    GPUABSTRACT_INLINE Value value_at(u32 place) const { return has_cargo ? room.values[place] : Value(); }
};

// All passes at once, for keys that fit one tile.
template <int = 0>
__global__ void __launch_bounds__(threads) sort_tile(u32 n, const void* keys, const void* values, void* out,
                                                     void* values_out, bool descending) {
    Held held;
    Part part(held, (n + threads - 1) / threads);
    part.load_keys(keys, 0, n, descending);
    part.load_values(values, 0, n);
#pragma unroll 1
    for (u32 pass = 0; pass < passes; ++pass) {
        const Digit digit(pass, descending);
        part.arrange(digit, part.count(digit));
        __syncthreads();
        part.each_row([&](int r) {
            part.keys[r] = part.room.keys[part.index(r)];
            part.values[r] = part.value_at(part.index(r));
        });
    }
    part.each_row([&](int r) {
        if (part.index(r) < n) store(out, values_out, part.index(r), part.keys[r], part.values[r], true);
    });
}

// The single-pass form's memory, which starts as zeros up to the end of the first table. A table has a row
// for each tile, and each pass clears the table that the next will use.
struct Ledger {
    static constexpr Index has_own = Index(1) << (8 * sizeof(Index) - 2), has_all = 2 * has_own;

    Index totals[passes][radix];
    Index tickets[radix];

    GPUABSTRACT_INLINE Index* entry(u32 pass, u32 tile) {
        return reinterpret_cast<Index*>(this + 1) + (u64(pass % 2) * gridDim.x + tile) * radix + threadIdx.x;
    }

    // Where this tile's keys of this thread's digit go. Several earlier tiles are read at a time.
    GPUABSTRACT_INLINE Index look_back(u32 pass, u32 tile) {
        Index* column = entry(pass, 0);
        Index sum = 0;
        for (int nearest = tile - 1;; nearest -= window) {
            Index seen[window];
#pragma unroll
            for (int i = 0; i < window; ++i) seen[i] = peek(column + u64(greater(nearest - i, 0)) * radix);
#pragma unroll
            for (int i = 0; i < window; ++i) {
                while (!seen[i]) seen[i] = peek(column + u64(nearest - i) * radix);
                sum += seen[i] & (has_own - 1);
                if (seen[i] & has_all) return sum;
            }
        }
    }
};

// Counts the digits of every pass. Lanes have `copies` of each counter, so as not to queue for a bank.
template <int = 0>
__global__ void __launch_bounds__(survey_threads) survey(u64 n, const void* keys, void* state, bool descending) {
    u32* counters = static_cast<u32*>(dynamic_memory());
    for (u32 i = threadIdx.x; i < passes * radix * copies; i += survey_threads) counters[i] = 0;
    __syncthreads();
    u32* mine = counters + threadIdx.x % copies;
    for_each<4>(n, static_cast<const Key*>(keys), [&](Key key) {
#pragma unroll
        for (u32 pass = 0; pass < passes; ++pass)
            atomicAdd(mine + (pass * radix + Keys::digit(key, pass)) * copies, 1u);
    });
    __syncthreads();
    for (u32 i = threadIdx.x; i < passes * radix; i += survey_threads) {
        Index sum = 0;
        for (u32 c = 0; c < copies; ++c) sum += counters[i * copies + (i + c) % copies];
        Index* totals = static_cast<Ledger*>(state)->totals[i / radix];
        if (sum) atomicAdd(totals + (descending ? ~i : i) % radix, sum);
    }
}

// For the multi-pass form: each tile's count of each digit, laid out so that their scan gives the places.
template <int = 0>
__global__ void __launch_bounds__(threads)
    count_digits(u64 n, const void* keys, void* counts, u32 pass, bool descending) {
    const u64 start = u64(blockIdx.x) * tile_items;
    Held held;
    Part part(held, rows);
    part.load_keys(keys, start, lesser<u64>(n - start, tile_items), descending);
    const u32 count = part.count(Digit(pass, descending));
    if (threadIdx.x < radix) static_cast<Index*>(counts)[u64(threadIdx.x) * gridDim.x + blockIdx.x] = count;
}

// `state` is a Ledger, or the exclusive scan of what count_digits found.
template <int = 0>
__global__ void __launch_bounds__(threads, resident)
    scatter(u64 n, const void* keys, const void* values, void* out, void* values_out, void* state, u32 pass,
            bool descending) {
    constexpr bool is_chained = form == Form::single_pass;
    Ledger* ledger = static_cast<Ledger*>(state);
    const u32 tile = is_chained ? take_tile(ledger->tickets + pass) : blockIdx.x;
    const u64 start = u64(tile) * tile_items;
    const u32 size = lesser<u64>(n - start, tile_items);
    const Digit digit(pass, descending);
    const bool has_digit = threadIdx.x < radix;

    Held held;
    Part part(held, rows);
    part.load_keys(keys, start, size, descending);
    const u32 count = part.count(digit);
    Index place = 0;
    if constexpr (is_chained) {
        if (tile == 0) {
            place = sum_before<Index>(has_digit ? ledger->totals[pass][threadIdx.x] : 0);
            __syncthreads();
        }
        if (has_digit) post(ledger->entry(pass, tile), (tile ? Ledger::has_own : Ledger::has_all) | (place + count));
    }
    part.load_values(values, start, size);
    const u32 first = part.arrange(digit, count);

    if (has_digit) {
        if constexpr (is_chained) {
            if (tile) place = ledger->look_back(pass, tile);
            post(ledger->entry(pass, tile), Ledger::has_all | (place + count));
            *ledger->entry(pass + 1, tile) = 0;
        } else {
            place = static_cast<const Index*>(state)[u64(threadIdx.x) * gridDim.x + tile];
        }
        part.room.shifts[threadIdx.x] = place - first;
    }
    __syncthreads();

    const auto write = [&](u32 i) {
        const Key key = part.room.keys[i];
        store(out, values_out, part.room.shifts[digit(key)] + i, key, part.value_at(i), pass == passes - 1);
    };
    if (size == tile_items) part.each_row([&](int r) { write(r * threads + threadIdx.x); });
    else for (u32 i = threadIdx.x; i < size; i += threads) write(i);
}

}  // namespace algorithms
