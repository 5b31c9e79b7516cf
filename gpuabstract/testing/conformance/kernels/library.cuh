// One set of checks for std and cuda::std, whichever LIBRARY names.
#include <cfloat>
#include <climits>

// failed[0] counts the checks that failed, and their lines follow.
#define CHECK(...) \
    if (!(__VA_ARGS__)) failed[1 + atomicAdd(failed, 1)] = __LINE__

struct Fixed {
    int steps;
};
template <> struct LIBRARY::is_floating_point<Fixed> : LIBRARY::true_type {};
template <> struct LIBRARY::tuple_size<Fixed> : LIBRARY::integral_constant<size_t, 1> {};
namespace LIBRARY {
template <> class numeric_limits<Fixed> {
public:
    __host__ __device__ static constexpr Fixed max() { return {7}; }
};
}  // namespace LIBRARY

namespace lib = LIBRARY;

#include "library_types.cuh"
#include "library_values.cuh"
