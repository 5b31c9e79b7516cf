// Scans over a logical warp. A total leaves out the initial value.
#pragma once

#include <gpuabstract/begin.h>

#include <gpuabstract/cub/collectives.h>

namespace cub {

template <class T, int width = warpSize> class WarpScan {
    using Add = gpuabstract::collectives::Add;

    gpuabstract::collectives::LogicalWarp<width> warp_;

    GPUABSTRACT_DEVICE_ T last(T value) { return warp_.read(value, width - 1); }

    template <class Combine> GPUABSTRACT_DEVICE_ T to_exclusive(T inclusive, T initial, Combine& combine) {
        T before = warp_.previous(inclusive);
        return warp_.rank ? T(combine(initial, before)) : initial;
    }

public:
    struct TempStorage {};

    GPUABSTRACT_DEVICE_ WarpScan(TempStorage&) {}

    GPUABSTRACT_DEVICE_ T Broadcast(T value, unsigned source) { return warp_.read(value, source % width); }

    GPUABSTRACT_DEVICE_ void InclusiveSum(T in, T& out) { InclusiveScan(in, out, Add()); }
    GPUABSTRACT_DEVICE_ void InclusiveSum(T in, T& out, T& total) { InclusiveScan(in, out, Add(), total); }
    GPUABSTRACT_DEVICE_ void ExclusiveSum(T in, T& out) { ExclusiveScan(in, out, T{}, Add()); }
    GPUABSTRACT_DEVICE_ void ExclusiveSum(T in, T& out, T& total) {
        ExclusiveScan(in, out, T{}, Add(), total);
    }

    template <class Combine> GPUABSTRACT_DEVICE_ void InclusiveScan(T in, T& out, Combine combine) {
        out = warp_.scan(in, combine);
    }
    template <class Combine> GPUABSTRACT_DEVICE_ void InclusiveScan(T in, T& out, Combine combine, T& total) {
        out = warp_.scan(in, combine);
        total = last(out);
    }
    template <class Combine>
    GPUABSTRACT_DEVICE_ void InclusiveScan(T in, T& out, T initial, Combine combine) {
        in = warp_.scan(in, combine);
        out = combine(initial, in);
    }
    template <class Combine>
    GPUABSTRACT_DEVICE_ void InclusiveScan(T in, T& out, T initial, Combine combine, T& total) {
        InclusiveScan(in, in, combine, total);
        out = combine(initial, in);
    }

    // With no initial value, the first lane's exclusive result means nothing.
    template <class Combine> GPUABSTRACT_DEVICE_ void ExclusiveScan(T in, T& out, Combine combine) {
        out = warp_.previous(warp_.scan(in, combine));
    }
    template <class Combine> GPUABSTRACT_DEVICE_ void ExclusiveScan(T in, T& out, Combine combine, T& total) {
        InclusiveScan(in, in, combine, total);
        out = warp_.previous(in);
    }
    template <class Combine>
    GPUABSTRACT_DEVICE_ void ExclusiveScan(T in, T& out, T initial, Combine combine) {
        out = to_exclusive(warp_.scan(in, combine), initial, combine);
    }
    template <class Combine>
    GPUABSTRACT_DEVICE_ void ExclusiveScan(T in, T& out, T initial, Combine combine, T& total) {
        InclusiveScan(in, in, combine, total);
        out = to_exclusive(in, initial, combine);
    }

    template <class Combine>
    GPUABSTRACT_DEVICE_ void Scan(T in, T& inclusive, T& exclusive, Combine combine) {
        inclusive = warp_.scan(in, combine);
        exclusive = warp_.previous(inclusive);
    }
    template <class Combine>
    GPUABSTRACT_DEVICE_ void Scan(T in, T& inclusive, T& exclusive, T initial, Combine combine) {
        in = warp_.scan(in, combine);
        inclusive = combine(initial, in);
        exclusive = to_exclusive(in, initial, combine);
    }
};

}  // namespace cub

#include <gpuabstract/end.h>
