// What NVIDIA's compiler takes, and plain C++ does not.
#define used 1
#define aligned 2
#define noinline 3

struct Empty {
    __device__ Empty() {}
    __device__ ~Empty() {}
    int x;
};
__device__ Empty in_global;
__device__ __constant__ int four = 4;
template <class T> __device__ T nine = 9;

extern "C" __global__ void shared_forms(int* out) {
    static __shared__ Empty a[2];
    __device__ __shared__ int b;
    extern volatile __shared__ int c[];
    __shared__ extern int d[];
    __shared__ alignas(256) char e[3], f[3];
    a[1].x = 1, b = 2, c[0] = 3, e[threadIdx.x] = f[threadIdx.x] = 0;
    __syncthreads();
    out[0] = a[1].x, out[1] = b, out[2] = c[0], out[3] = d[0];
    out[4] = size_t(e) % 256, out[5] = size_t(f) % 256;
}

struct Shape {
    __device__ virtual int sides() = 0;
    __device__ virtual ~Shape() {}
};
struct Heptagon : Shape {
    int __device__ sides() override { return 7; }
};

inline __forceinline__ __device__ int lacks_return(int* out) { *out = 5; }
__noinline__ __device__ Shape* make() { return new Heptagon; }
__device__ inline void never_called() { asm("trap;"); }

extern "C" __global__ void __maxnreg__(32) objects(int* out) {
    Shape* shape = make();
    register int sides = shape->sides();
    delete shape;
    lacks_return(out + 1);
    out[0] = sides;
    out[2] = printf("%*s%%d%.0s\n", 0, "", "unseen");
}

// The runtime calls the C library's function of this name.
extern "C" __global__ void mmap(int* out) {
    __syncthreads();
    out[0] = four, out[1] = nine<int>;
}

template <class... A> __global__ void add_all(int* out, const A... a) { *out = (a + ...); }

__global__ void __launch_bounds__(64) declared(int* out);
__global__ void declared(int* out) { *out = in_global.x; }
