// What the prelude takes from AMD's device library, and what the passes over the IR settle.
static __device__ int hidden = 1;
static __constant__ int fixed = 2;
namespace {
__managed__ int anonymous = 3;
}

extern "C" __global__ void variables(int* out) { *out = 100 * hidden + 10 * fixed + anonymous; }

struct Shape {
    __device__ virtual int corners() const = 0;
    __device__ virtual ~Shape() {}
};
template <int count> struct Polygon : Shape {
    __device__ int corners() const override { return count; }
};

extern "C" __global__ void heap(int* out) {
    Shape* shape = threadIdx.x % 2 ? (Shape*)new Polygon<3> : new Polygon<4>;
    out[threadIdx.x] = shape->corners();
    delete shape;
}

extern "C" __global__ void one_dynamic_memory(int* out) {
    extern __shared__ int first[], second[];
    first[threadIdx.x] = 1;
    second[threadIdx.x] = 2;
    out[threadIdx.x] = first[threadIdx.x];
}

extern "C" __global__ void hidden_from_the_optimiser(int* out) {
    int value = threadIdx.x;
    asm volatile("" : "+r"(value)::"memory");
    out[threadIdx.x] = value;
}

extern "C" __global__ void long_shifts(int* out) {
    out[threadIdx.x] = __popc((1u << threadIdx.x) - 1) + __popcll(~0ull >> threadIdx.x) + (-256 >> threadIdx.x);
}

#if defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__) || defined(__HIP_DEVICE_COMPILE__) || !defined(__CUDACC__)
#error a file with a branch for each vendor would take AMD's
#endif
#if !defined(__gfx90a__) && !defined(__gfx1100__) && !defined(__gfx942__)
#error the chip has no name
#endif
