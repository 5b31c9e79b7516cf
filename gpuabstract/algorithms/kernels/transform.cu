// Applies the plan's `apply` to each item of some operands. The plan adds a kernel that calls `transform`.
namespace algorithms {

template <class T> struct Array {
    const T* items;

    GPUABSTRACT_INLINE explicit Array(const void* address) : items(static_cast<const T*>(address)) {}
    GPUABSTRACT_INLINE bool fits() const { return Pack<T, width>::fits(items); }
    GPUABSTRACT_INLINE Pack<T, width> pack(u64 i) const { return Pack<T, width>::load(items + i); }
    GPUABSTRACT_INLINE T operator[](u64 i) const { return items[i]; }
};

// The same value for every item.
template <class T> struct Scalar {
    T value;

    GPUABSTRACT_INLINE bool fits() const { return true; }
    GPUABSTRACT_INLINE Scalar pack(u64) const { return *this; }
    GPUABSTRACT_INLINE T operator[](u64) const { return value; }
};

template <class T> GPUABSTRACT_INLINE T item_of(const Pack<T, width>& pack, int i) { return pack.items[i]; }
template <class T> GPUABSTRACT_INLINE T item_of(const Scalar<T>& scalar, int) { return scalar.value; }

template <class... Packs> GPUABSTRACT_INLINE Pack<Output, width> apply_to_packs(const Packs... packs) {
    Pack<Output, width> results;
#pragma unroll
    for (int i = 0; i < width; ++i) results.items[i] = apply(item_of(packs, i)...);
    return results;
}

template <class... Operands> GPUABSTRACT_INLINE void transform(u64 n, void* out, const Operands... operands) {
    constexpr int step = threads * width, tile_items = rows * step;
    const u64 start = u64(blockIdx.x) * tile_items, end = lesser(n, start + tile_items);
    Output* target = static_cast<Output*>(out);
    if constexpr (form != Form::loops) {
        if (end - start == tile_items && (Pack<Output, width>::fits(out) && ... && operands.fits())) {
            // `out` may be an operand, so the compiler would not move a load ahead of a store by itself.
            const u64 mine = start + threadIdx.x * width;
            Pack<Output, width> results[rows];
#pragma unroll
            for (int r = 0; r < rows; ++r) results[r] = apply_to_packs(operands.pack(mine + r * step)...);
#pragma unroll
            for (int r = 0; r < rows; ++r) results[r].store(target + mine + r * step);
            return;
        }
    }
    for (u64 i = start + threadIdx.x; i < end; i += threads) target[i] = apply(operands[i]...);
}

}  // namespace algorithms
