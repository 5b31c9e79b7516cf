// <span>

inline constexpr size_t dynamic_extent = ~size_t(0);

template <class T_, size_t N_ = dynamic_extent> class span;

namespace detail_ {

template <class T_, size_t N_> struct view_ {
    T_* items_ = nullptr;
    static constexpr size_t length_ = N_;
    view_() = default;
    GPUABSTRACT_CONSTEXPR_ view_(T_* from_, size_t) : items_(from_) {}
};
template <class T_> struct view_<T_, dynamic_extent> {
    T_* items_;
    size_t length_;
    GPUABSTRACT_CONSTEXPR_ view_(T_* from_ = nullptr, size_t n_ = 0) : items_(from_), length_(n_) {}
};

template <class Range_> using item_of_ = remove_pointer_t<decltype(std::data(std::declval<Range_&>()))>;
template <class T_> inline constexpr size_t extent_of_ = dynamic_extent;
template <class T_, size_t N_> inline constexpr size_t extent_of_<T_[N_]> = N_;
template <class T_, size_t N_> inline constexpr size_t extent_of_<array<T_, N_>> = N_;
template <class T_, size_t N_> inline constexpr size_t extent_of_<span<T_, N_>> = N_;

}  // namespace detail_

template <class T_, size_t N_> class span {
    detail_::view_<T_, N_> view_;

public:
    using element_type = T_;
    using value_type = remove_cv_t<T_>;
    using size_type = size_t;
    using difference_type = ptrdiff_t;
    using pointer = T_*;
    using const_pointer = const T_*;
    using reference = T_&;
    using const_reference = const T_&;
    using iterator = T_*;
    using reverse_iterator = std::reverse_iterator<T_*>;
    static constexpr size_t extent = N_;

    span() = default;
    GPUABSTRACT_CONSTEXPR_ span(T_* from_, size_t n_) : view_(from_, n_) {}
    template <class U_> GPUABSTRACT_CONSTEXPR_ span(T_* from_, U_* to_) : view_(from_, to_ - from_) {}
    template <class Range_, size_t M_ = detail_::extent_of_<remove_cvref_t<Range_>>,
              GPUABSTRACT_IF_(is_convertible_v<detail_::item_of_<Range_> (*)[], T_ (*)[]> &&
                              (M_ == N_ || M_ == dynamic_extent || N_ == dynamic_extent))>
    GPUABSTRACT_CONSTEXPR_ span(Range_&& items_) : view_(std::data(items_), std::size(items_)) {}

    GPUABSTRACT_CONSTEXPR_ T_* data() const noexcept { return view_.items_; }
    GPUABSTRACT_CONSTEXPR_ size_t size() const noexcept { return view_.length_; }
    GPUABSTRACT_CONSTEXPR_ size_t size_bytes() const noexcept { return size() * sizeof(T_); }
    GPUABSTRACT_CONSTEXPR_ bool empty() const noexcept { return size() == 0; }
    GPUABSTRACT_CONSTEXPR_ T_* begin() const noexcept { return data(); }
    GPUABSTRACT_CONSTEXPR_ T_* end() const noexcept { return data() + size(); }
    GPUABSTRACT_CONSTEXPR_ reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
    GPUABSTRACT_CONSTEXPR_ reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }
    GPUABSTRACT_CONSTEXPR_ T_& operator[](size_t i_) const { return data()[i_]; }
    GPUABSTRACT_CONSTEXPR_ T_& front() const { return *data(); }
    GPUABSTRACT_CONSTEXPR_ T_& back() const { return end()[-1]; }

    GPUABSTRACT_CONSTEXPR_ span<T_> first(size_t n_) const { return {data(), n_}; }
    GPUABSTRACT_CONSTEXPR_ span<T_> last(size_t n_) const { return {end() - n_, n_}; }
    GPUABSTRACT_CONSTEXPR_ span<T_> subspan(size_t i_, size_t n_ = dynamic_extent) const {
        return {data() + i_, n_ == dynamic_extent ? size() - i_ : n_};
    }
    template <size_t M_> GPUABSTRACT_CONSTEXPR_ span<T_, M_> first() const { return {data(), M_}; }
    template <size_t M_> GPUABSTRACT_CONSTEXPR_ span<T_, M_> last() const { return {end() - M_, M_}; }
    template <size_t I_, size_t M_ = dynamic_extent> GPUABSTRACT_CONSTEXPR_ auto subspan() const {
        return span<T_, (M_ == dynamic_extent && N_ != dynamic_extent ? N_ - I_ : M_)>(subspan(I_, M_));
    }
};
template <class T_, class End_> GPUABSTRACT_GUIDE_ span(T_*, End_) -> span<T_>;
template <class Range_> GPUABSTRACT_GUIDE_ span(Range_&&)
    -> span<detail_::item_of_<Range_>, detail_::extent_of_<remove_cvref_t<Range_>>>;

template <class T_, size_t N_>
GPUABSTRACT_INLINE_ span<const byte, N_ == dynamic_extent ? N_ : N_ * sizeof(T_)> as_bytes(
    span<T_, N_> a_) noexcept {
    return {reinterpret_cast<const byte*>(a_.data()), a_.size_bytes()};
}
template <class T_, size_t N_>
GPUABSTRACT_INLINE_ span<byte, N_ == dynamic_extent ? N_ : N_ * sizeof(T_)> as_writable_bytes(
    span<T_, N_> a_) noexcept {
    return {reinterpret_cast<byte*>(a_.data()), a_.size_bytes()};
}
