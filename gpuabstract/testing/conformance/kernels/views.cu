#include <gpuabstract/view.h>

using gpuabstract::View;

struct Grid {
    int offset;
    View<const int, 2> cells;
};

__device__ int read(View<const int, 3> view, int z, int y, int x) { return view(z, y, x); }

__global__ void add_place(View<const int, 3> in, View<int, 3> out) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (z < out.shape(0) && y < out.shape(1) && x < out.shape(2))
        out(z, y, x) = in(z, y, x) + read(out, z, y, x) + 10000 * z + 100 * y + x;
}

__global__ void describe(View<const short, 2> view, View<long long, 1> out) {
    const long long facts[] = {view.shape(0),  view.shape(1), view.stride(0),
                               view.stride(1), view.size(),   (long long)view.data()};
    for (size_t i = 0; i < 6; ++i) out(i) = facts[i];
}

__global__ void corner(Grid grid, int* out) { *out = grid.offset + grid.cells(grid.cells.shape(0) - 1, 0); }

__global__ void first(const int* in, int* out) { *out = *in; }
