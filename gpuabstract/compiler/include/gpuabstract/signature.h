// Describes a kernel's parameters as numbers, for compiler/probing.py.
#pragma once

#include <gpuabstract/begin.h>

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

namespace gpuabstract {

// A kind and two flags; from bit 5, a size; from bit 32, the number of a vector; and from bit 40, two bits
// for each further pointer behind the first: 1, or 3 if its target is const.
typedef unsigned long long Code_;
enum : Code_ { void_, bool_, char_, int_, uint_, float_, bfloat_, struct_, pointer_ = 8, const_ = 16 };

template <Code_ kind_, Code_ size_> struct Is_ { static constexpr Code_ code_ = kind_ | size_ << 5; };

template <Code_ n_, class... T_> struct Find_ : Is_<struct_, 0> {};
template <Code_ n_, class T_, class U_, class... Rest_>
struct Find_<n_, T_, U_, Rest_...> : Find_<n_ + 1, T_, Rest_...> {};
template <Code_ n_, class T_, class... Rest_> struct Find_<n_, T_, T_, Rest_...> : Is_<struct_ | n_ << 32, 0> {};

// A struct's size is asked only of values, since a pointer's target may be incomplete.
// The vectors are in the order of compiler/vectors.py.
template <class T_, bool = __is_enum(T_)> struct Kind_ : Find_<1, T_,
    char1, char2, char3, char4, uchar1, uchar2, uchar3, uchar4, short1, short2, short3, short4,
    ushort1, ushort2, ushort3, ushort4, int1, int2, int3, int4, uint1, uint2, uint3, uint4,
    float1, float2, float3, float4, long1, long2, long3, ulong1, ulong2, ulong3, longlong1, longlong2, longlong3,
    ulonglong1, ulonglong2, ulonglong3, double1, double2, double3, dim3, __half2, __nv_bfloat162> {};
template <class T_> struct Kind_<T_, true> : Kind_<__underlying_type(T_)> {};
template <class T_> struct Integer_ : Is_<(T_(-1) < T_(1)) ? int_ : uint_, sizeof(T_)> {};
template <> struct Kind_<void> : Is_<void_, 0> {};
template <> struct Kind_<bool> : Is_<bool_, 1> {};
template <> struct Kind_<char> : Integer_<char> {};
template <> struct Kind_<signed char> : Integer_<signed char> {};
template <> struct Kind_<unsigned char> : Integer_<unsigned char> {};
template <> struct Kind_<short> : Integer_<short> {};
template <> struct Kind_<unsigned short> : Integer_<unsigned short> {};
template <> struct Kind_<int> : Integer_<int> {};
template <> struct Kind_<unsigned> : Integer_<unsigned> {};
template <> struct Kind_<long> : Integer_<long> {};
template <> struct Kind_<unsigned long> : Integer_<unsigned long> {};
template <> struct Kind_<long long> : Integer_<long long> {};
template <> struct Kind_<unsigned long long> : Integer_<unsigned long long> {};
template <> struct Kind_<wchar_t> : Integer_<wchar_t> {};
template <> struct Kind_<char16_t> : Integer_<char16_t> {};
template <> struct Kind_<char32_t> : Integer_<char32_t> {};
template <> struct Kind_<float> : Is_<float_, 4> {};
template <> struct Kind_<double> : Is_<float_, 8> {};
template <> struct Kind_<__half> : Is_<float_, 2> {};
template <> struct Kind_<__nv_bfloat16> : Is_<bfloat_, 2> {};
#if defined(__FLT16_MAX__) && (defined(__clang__) || defined(__x86_64__) || __GNUC__ >= 13)
template <> struct Kind_<_Float16> : Is_<float_, 2> {};
#endif

template <class T_> struct Target_ : Kind_<T_> {};
template <> struct Target_<char> : Is_<char_, 1> {};
template <Code_ to_, Code_ level_> struct Behind_ : Is_<(to_ << 24 >> 24) | (to_ >> 40 << 2 | level_) << 40, 0> {};
template <class T_> struct Target_<T_*> : Behind_<Target_<T_>::code_, 1> {};
template <class T_> struct Target_<const T_*> : Behind_<Target_<T_>::code_, 3> {};
template <class T_, Code_ n_> struct Target_<T_[n_]> : Target_<T_> {};

template <class T_> struct Parameter_ : Is_<Kind_<T_>::code_, sizeof(T_)> {};
template <class T_> struct Parameter_<T_&> : Parameter_<T_*> {};
template <class T_> struct Parameter_<T_*> : Is_<Target_<T_>::code_ | pointer_, 0> {};
template <class T_> struct Parameter_<const T_*> : Is_<Target_<T_>::code_ | pointer_ | const_, 0> {};
template <class T_> struct Parameter_<volatile T_*> : Parameter_<T_*> {};
template <class T_> struct Parameter_<const volatile T_*> : Parameter_<const T_*> {};
template <class T_> struct Parameter_<T_* __restrict__> : Parameter_<T_*> {};

template <Code_... codes_> struct Codes {};
template <class... T_> __host__ __device__ Codes<Parameter_<T_>::code_...> describe_(void (*)(T_...));

}  // namespace gpuabstract

template <int index_, class Codes_> __global__ void gpuabstract_probe() {}

#include <gpuabstract/end.h>
