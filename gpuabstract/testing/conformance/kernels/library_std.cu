#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <new>
#include <numbers>
#include <numeric>
#include <optional>
#include <ratio>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#define LIBRARY std
#include "library.cuh"

static_assert(alignof(std::complex<float>) == 4 && alignof(std::complex<double>) == 8);
static_assert(std::clamp(5, 1, 3) == 3 && std::max({1, 7, 3}) == 7 && std::minmax({4, 2, 9}).second == 9);
static_assert(std::is_same_v<decltype(std::pow(std::complex<float>(), 2)), std::complex<float>>);

// Each row of `out` is what an algorithm makes of `in`, and ends with the place that it returned.
__global__ void algorithms(const int* in, int* out, int count) {
    int *from = out + threadIdx.x * (count + 1), *to = std::copy_n(in, count, from), *place = from;
    auto is_odd = [](int x) { return x % 2 != 0; };
    switch (threadIdx.x) {
        case 0:
            std::sort(from, to), place = std::lower_bound(from, to, in[0]);
            break;
        case 1:
            std::stable_sort(from, to, [](int a, int b) { return a % 4 > b % 4; });
            break;
        case 2:
            place = std::rotate(from, from + 3, to);
            break;
        case 3:
            std::fill(place = std::remove_if(from, to, is_odd), to, -1);
            break;
        case 4:
            std::fill(place = std::unique(from, to), to, -1);
            break;
        case 5:
            std::partial_sum(from, to, from);
            break;
        case 6:
            place = std::partition(from, to, is_odd), std::sort(from, place), std::sort(place, to);
            break;
        case 7:
            place = std::minmax_element(from, to).second;
            break;
        case 8:
            place += std::next_permutation(from, from + 5);
            break;
        case 9:
            place = std::search(from, to, in + 4, in + 6);
            break;
        case 10:
            std::transform(from, to, in, from, std::plus<>()), place += std::count(in, in + count, in[0]);
    }
    *to = place - from;
}

namespace unqualified {
using namespace std;

__global__ void names(const int* in, int* failed) {
    int one = in[1], two = in[2];
    size_t count = in[9];
    swap(one, two);
    char text[8] = {char('a' + one)};
    CHECK(strlen(strcat(text, "de")) == 3 && strcmp(text, "cde") == 0 && strchr(text, 'e') == text + 2);
    CHECK(min(one, two) == 1 && max(one, 3u) == 3 && max(float(one), 2.5f) == 2.5f && min(count, count) == 9);
    CHECK(abs(-one) == 2 && abs(one - 2.5f) == 0.5f && sqrt(float(count)) == 3 && max({one, 7, two}) == 7);
    CHECK(abs(complex<float>(in[3], 0)) == 3 && pow(complex<float>(1, two), 2) == complex<float>(0, 2));
}
}  // namespace unqualified
