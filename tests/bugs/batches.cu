// Kernels whose blocks the checker takes in batches. Each thread that comes to NOTE says which copy it runs in.
#include <gpuabstract/view.h>

using byte = unsigned char;

#define KERNEL extern "C" __global__ void
#define INDEX int i = blockIdx.x * blockDim.x + threadIdx.x
#define NOTE is_checked[i] = GPUABSTRACT_HOST_CHECKED

KERNEL invert(byte* is_checked, int n, const byte* x, byte* y) {
    INDEX;
    NOTE;
    if (i < n) y[i] = 255 - x[i];
}

KERNEL scale(byte* is_checked, int n, const float* x, byte* y) {
    INDEX;
    NOTE;
    if (i < n) y[n - 1 - i] = fminf(255, x[i] * 300);
}

KERNEL wave(byte* is_checked, int n, const float* x, float* y) {
    INDEX;
    NOTE;
    if (i < n) y[i] = sinf(x[i]) + cosf(x[i]) * expf(x[i]);
}

KERNEL horner(byte* is_checked, int n, const float* x, float* y) {
    INDEX;
    NOTE;
    if (i >= n) return;
    float sum = 0;
    for (int power = n % 8; power >= 0; --power) sum = sum * x[i] + x[power];
    y[i] = sum;
}

__constant__ short weights[3] = {1, -2, 3};

KERNEL filter(byte* is_checked, int n, const short* x, short* y) {
    INDEX;
    NOTE;
    if (i < 1 || i >= n - 1) return;
    int sum = 0;
    for (int tap = 0; tap < 3; ++tap) sum += weights[tap] * x[i + tap - 1];
    y[i] = sum;
}

KERNEL in_plane(byte* is_checked, gpuabstract::View<const byte, 2> x, gpuabstract::View<byte, 2> y) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    int i = row * gridDim.x * blockDim.x + column;
    NOTE;
    if (row < y.shape(0) && column < y.shape(1)) y(row, column) = x(row, column) + 1;
}

KERNEL divide(byte* is_checked, int n, const unsigned* x, unsigned* y) {
    INDEX;
    NOTE;
    if (i < n) y[i] = x[i] / blockDim.x + x[(i + 1) % n] % gridDim.x + x[i / 7];
}

// The rest have a bug for some arguments.

KERNEL off_by_one(byte* is_checked, int n, byte* y) {
    INDEX;
    NOTE;
    if (i <= n) y[i] = 1;  // guard
}

KERNEL through_pointer(byte* is_checked, int n, byte* y, byte* next) {
    INDEX;
    NOTE;
    byte* item = y + i;
    if (i < n) *item = 1;  // pointer
}

KERNEL one_astray(byte* is_checked, int odd, int where, byte* y) {
    INDEX;
    NOTE;
    y[i == odd ? where : i] = i;  // astray
}

KERNEL look_up(byte* is_checked, const int* indices, const byte* x, byte* y) {
    INDEX;
    NOTE;
    y[i] = x[indices[i]];  // look-up
}

KERNEL shift_by(byte* is_checked, const byte* counts, int* y) {
    INDEX;
    NOTE;
    y[i] = 1u << counts[i];  // shift
}

// The blocks from `first` on read so far ahead of where they write.
KERNEL read_ahead(byte* is_checked, int first, int distance, short* y) {
    INDEX;
    NOTE;
    short value = y[blockIdx.x < first ? i : i + distance];  // ahead
    y[i] = value + 1;                                        // behind
}

KERNEL in_window(byte* is_checked, int first, const byte* x, byte* y) {
    INDEX;
    NOTE;
    byte window[4];
    byte* end = window + (blockIdx.x < first ? 4 : 5);
    for (byte* item = window; item != end; ++item) *item = x[i];  // window
    y[i] = window[first % 4];
}

KERNEL scatter(byte* is_checked, const int* places, int* y) {
    INDEX;
    NOTE;
    y[places[i]] += i + 1;  // scatter
}

KERNEL follow(byte* is_checked, const int* places, int* y) {
    INDEX;
    NOTE;
    y[i] = y[places[i]] + 1;  // follow
}

KERNEL add_pairs(byte* is_checked, const byte* is_chosen, int* y) {
    INDEX;
    NOTE;
    if (is_chosen[i]) y[i] += y[i + 1];  // pairs
}

KERNEL sum_ragged(byte* is_checked, const int* starts, const int* x, int* y) {
    INDEX;
    NOTE;
    int sum = 0;
    for (int at = starts[i]; at < starts[i + 1]; ++at) sum += x[at];  // ragged
    y[i] = sum;
}

KERNEL copy_ragged(byte* is_checked, const int* starts, const int* ends, const byte* x, byte* y) {
    INDEX;
    NOTE;
    for (int at = starts[i]; at < ends[i]; ++at) y[at] = x[at] + 1;  // up
}

KERNEL copy_ragged_down(byte* is_checked, const int* starts, const int* ends, const byte* x, byte* y) {
    INDEX;
    NOTE;
    for (long at = ends[i] - 1, first = starts[i]; at >= first; --at) y[at] = x[at] + 1;  // down
}

KERNEL copy_ragged_by_pointers(byte* is_checked, const int* starts, const int* ends, const byte* x, byte* y) {
    INDEX;
    NOTE;
    byte *to = y + starts[i], *end = y + ends[i];
    for (const byte* from = x + starts[i]; to != end;) *to++ = *from++ + 1;  // pointers
}

KERNEL copy_strings(byte* is_checked, const int* starts, const int* ends, const byte* x, byte* y) {
    INDEX;
    NOTE;
    memcpy(y + starts[i], x + starts[i], ends[i] - starts[i]);
}

// Each reads an item of its row and one of its column.
KERNEL eliminate(byte* is_checked, int pivot, int* y) {
    INDEX;
    NOTE;
    int row = blockIdx.x + 1, column = threadIdx.x + 1, n = blockDim.x + 1;
    int factor = y[row * n + pivot];  // pivot
    y[row * n + column] -= factor * y[column];  // eliminate
}

// The index goes round to -1.
KERNEL sum_round(byte* is_checked, const int* starts, int n, const int* x, int* y) {
    INDEX;
    NOTE;
    int sum = 0;
    signed char at = starts[i];
    for (int turn = 0; turn < n; ++turn) sum += x[127 + at++];  // round
    y[i] = sum;
}

// A thread fills `length` items, and the next one's start is `pitch` later.
KERNEL fill_rows(byte* is_checked, const int* length, int pitch, int step, byte* y) {
    INDEX;
    NOTE;
    for (int at = 0; at < *length; ++at) y[i * pitch + at * step] = i;  // rows
}

// A thread fills `planes` of its own, each of which has a spare row.
KERNEL fill_boxes(byte* is_checked, int planes, int rows, int columns, int pitch, int step, short* y) {
    INDEX;
    NOTE;
    for (int plane = 0; plane < planes; ++plane) {
        for (int row = rows - 1; row >= 0; --row) {
            for (int column = 0; column < columns; ++column)
                y[((i * planes + plane) * (rows + 1) + row) * pitch + column * step] = column;  // boxes
        }
    }
}

// Its address moves on evenly at first.
KERNEL wander(byte* is_checked, int n, int jump, const byte* x, int* y) {
    INDEX;
    NOTE;
    int sum = 0;
    for (int turn = 0, at = i; turn < n; ++turn, at += turn < 512 ? 1 : 1 + jump) sum += x[at];  // wander
    y[i] = sum;
}

// It comes to its own bound, and raises that.
KERNEL overwrite_bound(byte* is_checked, int where, int value, int* y) {
    INDEX;
    NOTE;
    for (int at = 0; at < y[where]; ++at) y[at] = value;  // bound
}

KERNEL write_then_read(byte* is_checked, int n, int lag, int* y, int* sums) {
    INDEX;
    NOTE;
    int sum = 0;
    for (int at = 0; at < n; ++at) y[i * n + at] = at, sum += y[i * n + (at < 9 ? 0 : min(at - lag, n - 1))];  // lag
    sums[i] = sum;
}

KERNEL count_then_index(byte* is_checked, int n, const int* x, int* y) {
    INDEX;
    NOTE;
    int sum = 0;
    for (int at = 0; at < n; ++at) sum += x[at];
    y[i + sum] = 1;  // counted
}

KERNEL start_and_add(byte* is_checked, int n, const int* x, int* y) {
    INDEX;
    NOTE;
    y[i] = 0;
    for (int at = 0; at < n; ++at) y[i] += x[at];
}

KERNEL insist(byte* is_checked, const int* x, int* found) {
    INDEX;
    NOTE;
    assert(x[i] >= 0);
    if (x[i] > 0) *found = i;  // found
}

// The optimiser need not do as the checked code does, where these wrap or divide by zero.
KERNEL by_quotient(byte* is_checked, const int* x, int factor, int* y) {
    INDEX;
    NOTE;
    y[i] = x[x[i] * factor / x[i + 1] & 255];
}

KERNEL by_hash(byte* is_checked, unsigned mask, const int* x, int* y) {
    INDEX;
    NOTE;
    unsigned hash = i * 2654435761u;
    y[i] = x[__brev(hash << 13 | hash >> 19) & mask];  // hash
}

KERNEL by_power(byte* is_checked, const float* x, int* y) {
    INDEX;
    NOTE;
    y[i + int(exp2f(x[i]))] = 1;  // power
}

KERNEL raise_flag(byte* is_checked, const int* x, int* found) {
    INDEX;
    NOTE;
    if (x[i]) *found = x[i];  // flag
}

// Each writes some of y, at a place that depends on its data.
#define CHOOSING(name, T, ...)                                   \
    KERNEL name(byte* is_checked, T limit, const T* x, T* y) { \
        INDEX;                                                   \
        NOTE;                                                    \
        __VA_ARGS__;                                             \
    }

CHOOSING(above, byte, if (x[i] > limit) y[i] = 1)
CHOOSING(between, short, if (x[i] > -limit && x[i] <= limit) y[i] = 1)
CHOOSING(every_third, int, if (i % 3 == 1 || x[i] >> 4 == limit) y[i] = 1)
CHOOSING(by_bit, int, if (x[i] >> (i & 7) & 1) y[i] = 1)
CHOOSING(near_half, float, if (!(fabsf(x[i] * 2 - 1) >= limit)) y[i] = 1)
CHOOSING(rounded, double, if ((int(x[i] * 100) & 1) != 0 && sqrt(x[i]) < limit) y[i] = 1)

KERNEL clip(byte* is_checked, short limit, short* y) {
    INDEX;
    NOTE;
    if (y[i] > limit) y[i] = -y[i];  // mirror
    if (y[i] < -2 * limit) y[i] = 0;  // clear
}

KERNEL probe(const int* indices, const byte* y, byte* found) {
    INDEX;
    found[i] = y[indices[i]];  // probe
}
