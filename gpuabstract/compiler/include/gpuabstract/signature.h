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

// An enum, since NVRTC would make a static member a variable of the module.
template <Code_ kind_, Code_ size_> struct Is_ { enum : Code_ { code_ = kind_ | size_ << 5 }; };

template <Code_ n_, class... T_> struct Find_ : Is_<struct_, 0> {};
template <Code_ n_, class T_, class U_, class... Rest_>
struct Find_<n_, T_, U_, Rest_...> : Find_<n_ + 1, T_, Rest_...> {};
template <Code_ n_, class T_, class... Rest_> struct Find_<n_, T_, T_, Rest_...> : Is_<struct_ | n_ << 32, 0> {};

// A struct's size is asked only of values, since a pointer's target may be incomplete.
// The vectors are in the order of compiler/vectors.py.
template <class T_, bool = __is_enum(T_), class Same_ = T_> struct Kind_ : Find_<1, T_,
    char1, char2, char3, char4, uchar1, uchar2, uchar3, uchar4, short1, short2, short3, short4,
    ushort1, ushort2, ushort3, ushort4, int1, int2, int3, int4, uint1, uint2, uint3, uint4,
    float1, float2, float3, float4, long1, long2, long3, ulong1, ulong2, ulong3, longlong1, longlong2, longlong3,
    ulonglong1, ulonglong2, ulonglong3, double1, double2, double3, dim3, __half2, __nv_bfloat162> {};
template <class T_> struct Kind_<T_, true, T_> : Kind_<__underlying_type(T_)> {};
template <class T_> struct Integer_ : Is_<(T_(-1) < T_(1)) ? int_ : uint_, sizeof(T_)> {};
// Partial specialisations cost nothing until they are used, and every compilation reads these.
template <> struct Kind_<void> : Is_<void_, 0> {};
template <class T_> struct Kind_<bool, false, T_> : Is_<bool_, sizeof(T_)> {};
template <class T_> struct Kind_<char, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<signed char, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<unsigned char, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<short, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<unsigned short, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<int, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<unsigned, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<long, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<unsigned long, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<long long, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<unsigned long long, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<wchar_t, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<char16_t, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<char32_t, false, T_> : Integer_<T_> {};
template <class T_> struct Kind_<float, false, T_> : Is_<float_, sizeof(T_)> {};
template <class T_> struct Kind_<double, false, T_> : Is_<float_, sizeof(T_)> {};
template <> struct Kind_<__half> : Is_<float_, 2> {};
template <> struct Kind_<__nv_bfloat16> : Is_<bfloat_, 2> {};
#if defined(__FLT16_MAX__) && (defined(__clang__) || defined(__x86_64__) || __GNUC__ >= 13)
template <class T_> struct Kind_<_Float16, false, T_> : Is_<float_, sizeof(T_)> {};
#endif

template <class T_> struct Target_ : Kind_<T_> {};
template <> struct Target_<char> : Is_<char_, 1> {};
template <Code_ to_, Code_ level_> struct Behind_ : Is_<(to_ << 24 >> 24) | (to_ >> 40 << 2 | level_) << 40, 0> {};
template <class T_> struct Target_<T_*> : Behind_<Target_<T_>::code_, 1> {};
template <class T_> struct Target_<const T_*> : Behind_<Target_<T_>::code_, 3> {};
template <class T_, Code_ n_> struct Target_<T_[n_]> : Target_<T_> {};

template <class T_> struct Parameter_ : Is_<Kind_<T_>::code_, sizeof(T_)> {};
template <class T_> struct Parameter_<T_&> : Parameter_<T_*> {};
template <class T_> struct Parameter_<T_*> : Is_<Code_(Target_<T_>::code_) | pointer_, 0> {};
template <class T_> struct Parameter_<const T_*> : Is_<Code_(Target_<T_>::code_) | pointer_ | const_, 0> {};
template <class T_> struct Parameter_<volatile T_*> : Parameter_<T_*> {};
template <class T_> struct Parameter_<const volatile T_*> : Parameter_<const T_*> {};
template <class T_> struct Parameter_<T_* __restrict__> : Parameter_<T_*> {};

template <Code_... codes_> struct Codes {};
template <class... T_> __host__ __device__ Codes<Parameter_<T_>::code_...> describe_(void (*)(T_...));

}  // namespace gpuabstract

#ifdef __CUDACC_RTC__
template <int index_, class Codes_> __global__ void gpuabstract_probe();
#else
template <int index_, class Codes_> __global__ void gpuabstract_probe() {}
#endif

#include <gpuabstract/end.h>
