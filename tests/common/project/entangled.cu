// Device code whose meaning depends on declarations that it never names, or that look like host code.
#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

// A derived class reuses the padding of a base that is not a plain C struct.
struct Constructed { Constructed(int x) : last(x) {} double first; int last; };
struct Destroyed { ~Destroyed() {} double first; int last; };
struct Named { std::string first; int last; };
template <class Base> struct Derived : Base { int more; };

__global__ void padding(int* out) {
    out[0] = sizeof(Derived<Constructed>), out[1] = sizeof(Derived<Destroyed>), out[2] = sizeof(Derived<Named>);
}

template <class T> struct Buffer {
    std::vector<T> values;
    std::shared_ptr<T> shared;
    std::unique_ptr<T[]> owned;
    T* on_device;
};
struct Callback { std::function<void()> call; int count; };

__global__ void containers(int* out) {
    out[0] = sizeof(Buffer<int>), out[1] = sizeof(Buffer<bool>), out[2] = sizeof(Callback);
}

struct Swapped { int a, b; };
template <int index> __device__ int get(const Swapped& pair) { return index ? pair.a : pair.b; }
namespace std {
template <> struct tuple_size<Swapped> { static const int value = 2; };
template <size_t index> struct tuple_element<index, Swapped> { using type = int; };
}

struct Number { int value; __device__ operator int() const { return value; } };
namespace sums { __device__ int operator+(Number, Number) { return 100; } }
using sums::operator+;

struct Row { int cells[2]; };
__device__ const int* begin(const Row& row) { return row.cells; }
__device__ const int* end(const Row& row) { return row.cells + 2; }

__global__ void unseen(int* out) {
    auto [first, second] = Swapped{1, 2};
    out[0] = first, out[1] = Number{1} + Number{2};
    for (int cell : Row{{1, 2}}) out[2] += cell;
}

template <class T> __device__ int choice() { return 1; }
template <> int choice<int>() { return 2; }
template <class T> struct Chooser {
    __device__ int choice() { return 3; }
    __host__ __device__ int later();
};
template <> int Chooser<char>::choice() { return 4; }
template <class T> int Chooser<T>::later() { return 6; }
int earlier(int x = 3);
__device__ int earlier(int x) { return x; }

__global__ void unmarked(int* out) {
    out[0] = choice<int>(), out[1] = Chooser<char>().choice(), out[2] = earlier() + Chooser<int>().later();
}

void record(int);
static struct Level {
    int value;
    __host__ __device__ void print() const { std::cout << value; }
    __host__ __device__ void save() const { record(value); }
} level = {1};
struct Empty { int value; Empty() {} };
__constant__ Empty empty;
template <class T> struct Traits { static const int value = 5; static int uses; };
template <> struct Traits<std::string> { static const int value = 0; };
namespace cpu { void seven(int); }
using cpu::seven;
namespace gpu { __device__ int seven() { return 7; } }

__global__ void beside_host_code(int* out) {
    out[0] = Level{1}.value + empty.value, out[1] = Traits<int>::value * isnan(NAN), out[2] = gpu::seven();
}

int main() {}
