// The parts of Thrust that kernels use, and enough of its containers to tell the types of a launch's arguments.
#ifndef GPUABSTRACT_THRUST_
#define GPUABSTRACT_THRUST_

#include <algorithm>
#include <cstdint>
#include <cuda/functional>
#include <cuda/std/complex>
#include <cuda/std/tuple>
#include <iostream>
#include <limits>
#include <vector>

namespace thrust {

using ::cuda::maximum, ::cuda::minimum;
using ::cuda::std::complex, ::cuda::std::abs, ::cuda::std::arg, ::cuda::std::conj, ::cuda::std::norm;
using ::cuda::std::exp, ::cuda::std::log, ::cuda::std::polar, ::cuda::std::pow, ::cuda::std::sqrt;
using ::cuda::std::get, ::cuda::std::make_pair, ::cuda::std::make_tuple, ::cuda::std::pair, ::cuda::std::tuple;
using ::cuda::std::max, ::cuda::std::min, ::cuda::std::swap, ::cuda::std::tie;
using ::cuda::std::greater, ::cuda::std::less, ::cuda::std::multiplies, ::cuda::std::plus;

template <class T> struct device_ptr {
    T* address;

    device_ptr(...);
    T* get() const;
    device_ptr operator+(long) const;
};

template <class T> struct device_vector {
    template <class... Arguments> device_vector(const Arguments&...);
    device_ptr<T> data() const;
    size_t size() const;
    T& operator[](size_t) const;
};

template <class T> using host_vector = ::std::vector<T>;

template <class T> T* raw_pointer_cast(device_ptr<T>);
template <class T> T* raw_pointer_cast(T*);

}  // namespace thrust

#endif
