// Atomics and shuffles of 16-bit reals. See library.h.

// Templates only so that a kernel which uses none does not pay for them.
template <auto scope = gpuabstract::Scope::device> GPUABSTRACT_DEVICE_ Half atomicAdd(Half* address, Half x) {
    const auto add = [=](unsigned short old) { return gpuabstract::bits_of(__hadd(Half(HalfRaw{old}), x)); };
    return HalfRaw{gpuabstract::update_atomically<scope>(reinterpret_cast<unsigned short*>(address), add)};
}

// Each item on its own, as on NVIDIA's GPUs.
template <auto scope = gpuabstract::Scope::device>
GPUABSTRACT_DEVICE_ Half2 atomicAdd(Half2* address, Half2 v) {
    return {::atomicAdd<scope>(&address->x, v.x), ::atomicAdd<scope>(&address->y, v.y)};
}

#define GPUABSTRACT_SHUFFLE_(name)                                                                      \
    template <class Word = unsigned>                                                                    \
    GPUABSTRACT_DEVICE_ Half2 name(gpuabstract::Lanes mask, Half2 v, int n, int width = warpSize) {     \
        const Word mine = gpuabstract::bits_of(v.x) | Word(gpuabstract::bits_of(v.y)) << 16;            \
        const Word theirs = ::name(mask, mine, n, width);                                               \
        return Half2Raw{(unsigned short)theirs, (unsigned short)(theirs >> 16)};                        \
    }                                                                                                   \
    template <class Word = unsigned>                                                                    \
    GPUABSTRACT_DEVICE_ Half name(gpuabstract::Lanes mask, Half x, int n, int width = warpSize) {       \
        return HalfRaw{(unsigned short)::name(mask, Word(gpuabstract::bits_of(x)), n, width)};          \
    }
GPUABSTRACT_SHUFFLE_(__shfl_sync)
GPUABSTRACT_SHUFFLE_(__shfl_up_sync)
GPUABSTRACT_SHUFFLE_(__shfl_down_sync)
GPUABSTRACT_SHUFFLE_(__shfl_xor_sync)
#undef GPUABSTRACT_SHUFFLE_
