// needs: warp_vote warp_shuffle
#include <cub/cub.cuh>

#include "rows.h"

static_assert(CUB_VERSION >= 200000 && CUB_MAJOR_VERSION == CUB_VERSION / 100000);

constexpr unsigned INITIAL = 0x00030007;

template <int width> __device__ void warp_level(unsigned value, Rows put) {
    using Reduce = cub::WarpReduce<unsigned, width>;
    using Scan = cub::WarpScan<unsigned, width>;
    __shared__ typename Reduce::TempStorage reducing[8];
    __shared__ typename Scan::TempStorage scanning[8];
    auto reduce = [&] { return __syncwarp(), Reduce(reducing[rank() / width]); };
    auto scan = [&] { return __syncwarp(), Scan(scanning[rank() / width]); };
    put(reduce().Sum(value >> 8));
    put(reduce().Reduce(value, Compose()));
    put(reduce().Reduce(value, Compose(), width - 3));
    put(reduce().HeadSegmentedReduce(value, value % 4 == 0, Compose()));
    put(reduce().TailSegmentedSum(value >> 8, value % 4 == 0));
    unsigned a, b;
    scan().InclusiveSum(value >> 8, a), put(a);
    scan().ExclusiveSum(value >> 8, a, b), put(a), put(b);
    scan().InclusiveScan(value, a, Compose(), b), put(a), put(b);
    scan().ExclusiveScan(value, a, Compose()), put(a);
    scan().ExclusiveScan(value, a, INITIAL, Compose(), b), put(a), put(b);
    scan().Scan(value, a, b, INITIAL, Compose()), put(a), put(b);
    put(scan().Broadcast(value, 2));
}

extern "C" __global__ void warps_8(const unsigned* in, long long* out) { warp_level<8>(in[rank()], {out}); }
extern "C" __global__ void warps_7(const unsigned* in, long long* out) { warp_level<7>(in[rank()], {out}); }

// Three warps and a part of one, in three dimensions.
constexpr int X = 5, Y = 7, Z = 3;

template <class T> using Reduce = cub::BlockReduce<T, X, cub::BLOCK_REDUCE_WARP_REDUCTIONS, Y, Z>;

extern "C" __global__ void block_reduce(const unsigned* in, long long* out) {
    Rows put{out};
    using Pair = cub::KeyValuePair<int, float>;
    __shared__ union {
        Reduce<unsigned>::TempStorage words;
        Reduce<Pair>::TempStorage pairs;
    } storage;
    auto words = [&] { return __syncthreads(), Reduce<unsigned>(storage.words); };
    auto pairs = [&] { return __syncthreads(), Reduce<Pair>(storage.pairs); };
    unsigned value = in[rank()], items[2] = {in[2 * rank()], in[2 * rank() + 1]};
    put(words().Reduce(value, Compose()));
    put(words().Reduce(value, Compose(), 37));
    put(words().Reduce(items, Compose()));
    put(words().Sum(items));
    put(words().Sum(value, 64));
    put(words().Reduce(value, cub::Max()));
    put(words().Reduce(value, cub::Min()));
    put(pairs().Reduce(Pair(rank(), value % 9), cub::ArgMax()).key);
    put(pairs().Reduce(Pair(rank(), value % 9), cub::ArgMin()).key);
    put(__float_as_int(Reduce<float>().Reduce(inexact(value), cub::Sum())));
}

template <class Combine> struct Running {
    unsigned before;

    __device__ unsigned operator()(unsigned total) {
        const unsigned old = before;
        before = Combine()(before, total);
        return old;
    }
};

extern "C" __global__ void block_scan(const unsigned* in, long long* out) {
    Rows put{out};
    using Scan = cub::BlockScan<unsigned, X, cub::BLOCK_SCAN_RAKING, Y, Z>;
    __shared__ Scan::TempStorage storage;
    auto scan = [&] { return __syncthreads(), Scan(storage); };
    unsigned value = in[rank()], items[2] = {in[2 * rank()], in[2 * rank() + 1]}, one, two[2], total;
    scan().InclusiveSum(value, one), put(one);
    scan().ExclusiveSum(value, one, total), put(one), put(total);
    scan().InclusiveScan(value, one, Compose(), total), put(one), put(total);
    scan().ExclusiveScan(value, one, INITIAL, Compose(), total), put(one), put(total);
    scan().InclusiveScan(items, two, Compose()), put.each(two);
    scan().ExclusiveScan(items, two, INITIAL, Compose()), put.each(two);
    Running<Compose> composed{INITIAL};
    scan().ExclusiveScan(value, one, Compose(), composed), put(one);
    scan().InclusiveScan(items, two, Compose(), composed), put.each(two);
    Running<cub::Sum> sum{5};
    scan().ExclusiveSum(items, items, sum), put.each(items);
    put(sum.before);
}

constexpr int THREADS = 64;

// Each of `parts` groups moves its part of a tile, of which 5 / 8 and one item are valid.
template <class Load, class Store, int count, int parts = 1>
__device__ void transfer(const unsigned* in, Rows put) {
    __shared__ typename Load::TempStorage loading[parts];
    __shared__ typename Store::TempStorage storing[parts];
    __shared__ unsigned tile[THREADS * count];
    const int part = rank() * parts / THREADS, start = part * THREADS * count / parts;
    const int valid = 40 * count + 1 - start;
    unsigned items[count] = {};
    cub::StoreDirectStriped<THREADS>(rank(), tile, items);
    Load(loading[part]).Load(in + start, items, valid, 9), put.each(items);
    __syncthreads();
    Store(storing[part]).Store(tile + start, items, valid);
    __syncthreads();
    cub::LoadDirectStriped<THREADS>(rank(), tile, items), put.each(items);
}

template <cub::BlockLoadAlgorithm load, cub::BlockStoreAlgorithm store, int count>
__device__ void by_block(const unsigned* in, Rows put) {
    using Load = cub::BlockLoad<unsigned, THREADS, count, load>;
    transfer<Load, cub::BlockStore<unsigned, THREADS, count, store>, count>(in, put);
}

#define BLOCK_TRANSFER(NAME, count)                                                  \
    extern "C" __global__ void block_##NAME(const unsigned* in, long long* out) {    \
        by_block<cub::BLOCK_LOAD_##NAME, cub::BLOCK_STORE_##NAME, count>(in, {out}); \
    }
BLOCK_TRANSFER(DIRECT, 2)
BLOCK_TRANSFER(STRIPED, 2)
BLOCK_TRANSFER(VECTORIZE, 2)
BLOCK_TRANSFER(TRANSPOSE, 8)
BLOCK_TRANSFER(WARP_TRANSPOSE, 2)
BLOCK_TRANSFER(WARP_TRANSPOSE_TIMESLICED, 2)

extern "C" __global__ void warp_TRANSPOSE(const unsigned* in, long long* out) {
    transfer<cub::WarpLoad<unsigned, 2, cub::WARP_LOAD_TRANSPOSE, 16>,
             cub::WarpStore<unsigned, 2, cub::WARP_STORE_TRANSPOSE, 16>, 2, 4>(in, {out});
}

extern "C" __global__ void exchange(const unsigned* in, long long* out) {
    Rows put{out};
    using Exchange = cub::BlockExchange<unsigned, THREADS, 2>;
    __shared__ Exchange::TempStorage storage;
    auto move = [&] { return __syncthreads(), Exchange(storage); };
    unsigned items[2], moved[2];
    cub::LoadDirectWarpStriped(rank(), in, items), put.each(items);
    move().WarpStripedToBlocked(items, items), put.each(items);
    move().BlockedToStriped(items, moved), put.each(moved);
    int reversed[2] = {127 - 2 * rank(), 126 - 2 * rank()};
    move().ScatterToBlocked(items, moved, reversed), put.each(moved);

    cub::BlockDiscontinuity<unsigned, THREADS> flag;
    int heads[2], tails[2];
    for (unsigned& item : items) item %= 2;
    flag.FlagHeadsAndTails(heads, tails, items, cub::Inequality()), put.each(heads), put.each(tails);
    __syncthreads();
    flag.FlagHeads(
        heads, items, [](unsigned a, unsigned b, int place) { return a != b && place % 3 != 1; }, 1);
    put.each(heads);
}

extern "C" __global__ void sort(const unsigned* in, long long* out) {
    Rows put{out};
    int keys[3], places[3];
    float reals[3];
    cub::LoadDirectBlocked(rank(), in, keys);
    for (int i = 0; i < 3; ++i)
        reals[i] = keys[i] % 8 * (keys[i] & 8 ? 0.5f : -0.5f), places[i] = 3 * rank() + i;
    cub::BlockRadixSort<float, THREADS, 3, int>().SortDescendingBlockedToStriped(reals, places),
        put.each(places);
    cub::BlockRadixSort<int, THREADS, 3> sorter;
    sorter.Sort(keys, 4, 9), put.each(keys);
    __syncthreads();
    sorter.Sort(keys), put.each(keys);
}
