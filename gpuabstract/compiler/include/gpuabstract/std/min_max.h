// min and max, which nvcc has with no #include. They need no other part of the library.
// The parentheses keep a program's macros of these names away.

template <class T_> GPUABSTRACT_CONSTEXPR_ const T_&(min)(const T_& a_, const T_& b_) {
    return b_ < a_ ? b_ : a_;
}
template <class T_> GPUABSTRACT_CONSTEXPR_ const T_&(max)(const T_& a_, const T_& b_) {
    return a_ < b_ ? b_ : a_;
}
template <class T_, class Less_>
GPUABSTRACT_CONSTEXPR_ const T_&(min)(const T_& a_, const T_& b_, Less_ before_) {
    return before_(b_, a_) ? b_ : a_;
}
template <class T_, class Less_>
GPUABSTRACT_CONSTEXPR_ const T_&(max)(const T_& a_, const T_& b_, Less_ before_) {
    return before_(a_, b_) ? b_ : a_;
}
