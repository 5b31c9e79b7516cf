// Kernels that show what arrived in their structs and tables.

template <class T> struct Span { T* data; size_t size; };
struct Hit { float energy; int cell; };
struct State { int n; float3 origin; Span<const float> energy; Hit* hits; };

__global__ void deposit(State state) {
    int i = threadIdx.x;
    float offset = state.origin.x + 10 * state.origin.y + 100 * state.origin.z;
    if (i < state.energy.size) state.hits[i] = {state.energy.data[i] + offset, state.n + i};
}

enum class Side : signed char { left = -1, right = 1 };
struct Named { char name[4]; };
struct Cell : Named { bool open; Side side; short corners[2][2]; Hit last[2]; };
union Word { float real; unsigned bits; };
struct Flags { unsigned low : 3, high : 9; };

__global__ void echo_cell(Cell cell, Cell* out) { *out = cell; }
__global__ void bits_of(Word word, int* out) { *out = word.bits; }
__global__ void high_of(Flags flags, int* out) { *out = flags.high; }
__global__ void cell_of(Hit hit, int* out) { *out = hit.cell; }
__global__ void second_cell(const Hit* hits, int* out) { *out = hits[1].cell; }
__global__ void last_of_4(const float4* x, int* out) { *out = x->w; }
__global__ void last_of_2(const float2* x, int* out) { *out = x->y; }

__global__ void firsts(const float* const* rows, float* out) {
    const float* row = rows[threadIdx.x];
    out[threadIdx.x] = row ? *row : -1;
}

__global__ void number_rows(float* const* rows) { *rows[threadIdx.x] = threadIdx.x + 1; }
