#include <cuda_fp16.h>

template <class T> struct Span { T* data; size_t size; };
struct Hit { float energy; int cell; };
struct State { int n; float3 origin; Span<const float> energy; Hit* hits; };
struct Node { Node* next; Span<Node> children; double weight; };
struct Hidden;
typedef struct { short low, high; } Range;
struct Unused { char tag; double value; };
struct Flags { char before; unsigned low : 3, high : 9; int after; };
struct __attribute__((packed)) Packed { char tag; int value; };
struct Empty {};
struct Tagged : Empty { static constexpr int kind = 1; __half scale; bool on; };
struct Base { int id; char kind; };
struct Derived : Base { int id; };

class Secret {
    struct Inner { short a, b; };
    Inner inner;
    const Inner* more;

public:
    __device__ int first() const { return inner.a + more->b; }
};

namespace near { struct Point { float x, y; }; }
namespace far { struct Point { double x, y, z; }; }

__global__ void step(State state, const float* const* tables, const float4* wide, int n) {}
__global__ void walk(const Node* root, Hidden* hidden, Range range) {}
__global__ void odd(Flags flags, Packed* packed, Tagged tagged, Derived derived, Secret secret) {}
__global__ void points(near::Point a, far::Point* b) {}
__global__ void overloaded(Hit hit) {}
__global__ void overloaded(Range* ranges, int n) {}
