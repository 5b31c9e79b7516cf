// What reduce and scan share. The plan gives the types `Input`, `Total` and `Output`, `enter` to make a
// Total of an Input, and `combine`. With `of_totals`, a kernel works on what an earlier launch left.
#pragma once

#include "items.cuh"

namespace algorithms {

struct Combine {
    GPUABSTRACT_INLINE Total operator()(Total a, Total b) const { return combine(a, b); }
};

// A total that may still be empty.
struct Running {
    Total total = Total();
    bool has_any = false;

    GPUABSTRACT_INLINE void add(Total more) {
        total = has_any ? combine(total, more) : more;
        has_any = true;
    }
};

template <bool of_totals> using Source = Either<of_totals, Total, Input>;
template <bool of_totals> using Target = Either<of_totals, Total, Output>;

template <bool of_totals> GPUABSTRACT_INLINE Total total_of(Source<of_totals> item) {
    if constexpr (of_totals) return item;
    else return enter(item);
}

// A grid of one block gives the result. The blocks of a larger one leave their totals for another launch.
GPUABSTRACT_INLINE void leave_total(u64 n, void* out, Total total, Running result) {
    if (n) result.add(total);
    if (gridDim.x > 1) static_cast<Total*>(out)[blockIdx.x] = total;
    else *static_cast<Output*>(out) = convert<Output>(result.total);
}

}  // namespace algorithms
