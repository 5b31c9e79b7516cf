// Puts a type, its alignment and its name into debug information, for compiler/layouts.
#pragma once

#include <gpuabstract/begin.h>

namespace gpuabstract {

template <class... T_> struct Types_ {};
template <class... T_> __host__ __device__ Types_<T_...> types_of_(void (*)(T_...));

template <class T_> struct Just_ { typedef T_ type_; };

template <int n_, class List_> struct Pick_;
template <class T_, class... Rest_> struct Pick_<0, Types_<T_, Rest_...>> : Just_<T_> {};
template <int n_, class T_, class... Rest_>
struct Pick_<n_, Types_<T_, Rest_...>> : Pick_<n_ - 1, Types_<Rest_...>> {};
template <int n_, class List_> using Nth_ = typename Pick_<n_, List_>::type_;

// Without pointers, references, arrays and qualifiers.
template <class T_> struct Strip_;
template <class T_> struct Peel_ : Just_<T_> {};
template <class T_> struct Peel_<T_*> : Strip_<T_> {};
template <class T_> struct Peel_<T_* __restrict__> : Strip_<T_> {};
template <class T_> struct Peel_<T_&> : Strip_<T_> {};
template <class T_> struct Peel_<T_&&> : Strip_<T_> {};
template <class T_> struct Peel_<T_[]> : Strip_<T_> {};
template <class T_, size_t n_> struct Peel_<T_[n_]> : Strip_<T_> {};
template <class T_> struct Strip_ : Peel_<T_> {};
template <class T_> struct Strip_<const T_> : Peel_<T_> {};
template <class T_> struct Strip_<volatile T_> : Peel_<T_> {};
template <class T_> struct Strip_<const volatile T_> : Peel_<T_> {};
template <class T_> using Bare_ = typename Strip_<T_>::type_;

// What can be a member. Asking for a template's size instantiates it.
struct Incomplete_ {};
template <class T_, bool = __is_abstract(T_)> struct Concrete_ : Just_<T_> {};
template <class T_> struct Concrete_<T_, true> : Just_<Incomplete_> {};
template <class T_, class = void> struct Held_ : Just_<Incomplete_> {};
template <class T_> struct Held_<T_, decltype(void(sizeof(T_)))> : Concrete_<T_> {};
template <class T_> struct Member_ : Held_<T_> {};
template <class T_> struct Member_<T_&> : Just_<T_*> {};

template <class T_, bool = __is_enum(T_)> struct Underlying_ : Just_<char> {};
template <class T_> struct Underlying_<T_, true> : Just_<__underlying_type(T_)> {};

}  // namespace gpuabstract

template <int number_, class T_> struct gpuabstract_note_ {
    char index_[number_ + 1];
    char alignment_[alignof(T_)];
    typename gpuabstract::Underlying_<T_>::type_ underlying_;
    T_ value_;
};

// Its symbol spells the type. Instantiated explicitly, it may name private members.
template <int number_, class T_> __attribute__((__used__)) __device__ void gpuabstract_ask_(long place_) {
    typedef gpuabstract_note_<number_, typename gpuabstract::Member_<T_>::type_> Note_;
    Note_* volatile note_ = reinterpret_cast<Note_*>(place_);
    note_->index_[0] = 0;
}

#include <gpuabstract/end.h>
