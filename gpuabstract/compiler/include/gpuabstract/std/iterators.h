// <iterator>

struct input_iterator_tag {};
struct output_iterator_tag {};
struct forward_iterator_tag : input_iterator_tag {};
struct bidirectional_iterator_tag : forward_iterator_tag {};
struct random_access_iterator_tag : bidirectional_iterator_tag {};
struct contiguous_iterator_tag : random_access_iterator_tag {};

namespace detail_ {
template <class It_, class = void> struct iterator_types_ {};
template <class It_> struct iterator_types_<It_, void_t<typename It_::iterator_category>> {
    using iterator_category = typename It_::iterator_category;
    using value_type = typename It_::value_type;
    using difference_type = typename It_::difference_type;
    using pointer = typename It_::pointer;
    using reference = typename It_::reference;
};
template <class It_> using subtracts_ = decltype(std::declval<It_>() - std::declval<It_>());
}  // namespace detail_

template <class It_> struct iterator_traits : detail_::iterator_types_<It_> {};
template <class T_> struct iterator_traits<T_*> {
    using iterator_category = random_access_iterator_tag;
    using value_type = remove_cv_t<T_>;
    using difference_type = ptrdiff_t;
    using pointer = T_*;
    using reference = T_&;
};

template <class It_>
GPUABSTRACT_CONSTEXPR_ typename iterator_traits<It_>::difference_type distance(It_ from_, It_ to_) {
    if constexpr (detail_::is_valid_<detail_::subtracts_, It_>) {
        return to_ - from_;
    } else {
        ptrdiff_t n_ = 0;
        for (; from_ != to_; ++from_) n_++;
        return n_;
    }
}

template <class It_, class N_> GPUABSTRACT_CONSTEXPR_ void advance(It_& place_, N_ n_) {
    if constexpr (detail_::is_valid_<detail_::subtracts_, It_>) {
        place_ += n_;
    } else {
        for (; n_ > 0; n_--) ++place_;
        if constexpr (is_base_of_v<bidirectional_iterator_tag,
                                   typename iterator_traits<It_>::iterator_category>)
            for (; n_ < 0; n_++) --place_;
    }
}

template <class It_>
GPUABSTRACT_CONSTEXPR_ It_ next(It_ place_, typename iterator_traits<It_>::difference_type n_ = 1) {
    std::advance(place_, n_);
    return place_;
}
template <class It_>
GPUABSTRACT_CONSTEXPR_ It_ prev(It_ place_, typename iterator_traits<It_>::difference_type n_ = 1) {
    return std::next(place_, -n_);
}

template <class It_> class reverse_iterator {
protected:
    It_ current{};

public:
    using iterator_type = It_;
    using iterator_category = typename iterator_traits<It_>::iterator_category;
    using value_type = typename iterator_traits<It_>::value_type;
    using difference_type = typename iterator_traits<It_>::difference_type;
    using pointer = typename iterator_traits<It_>::pointer;
    using reference = typename iterator_traits<It_>::reference;

    reverse_iterator() = default;
    GPUABSTRACT_CONSTEXPR_ explicit reverse_iterator(It_ place_) : current(place_) {}
    template <class U_, GPUABSTRACT_IF_(is_convertible_v<U_, It_>)>
    GPUABSTRACT_CONSTEXPR_ reverse_iterator(const reverse_iterator<U_>& other_) : current(other_.base()) {}

    GPUABSTRACT_CONSTEXPR_ It_ base() const { return current; }
    GPUABSTRACT_CONSTEXPR_ reference operator*() const {
        It_ place_ = current;
        return *--place_;
    }
    GPUABSTRACT_CONSTEXPR_ pointer operator->() const { return std::addressof(**this); }
    GPUABSTRACT_CONSTEXPR_ reference operator[](difference_type n_) const { return *(*this + n_); }
    GPUABSTRACT_CONSTEXPR_ reverse_iterator& operator++() { return --current, *this; }
    GPUABSTRACT_CONSTEXPR_ reverse_iterator& operator--() { return ++current, *this; }
    GPUABSTRACT_CONSTEXPR_ reverse_iterator operator++(int) { return reverse_iterator(current--); }
    GPUABSTRACT_CONSTEXPR_ reverse_iterator operator--(int) { return reverse_iterator(current++); }
    GPUABSTRACT_CONSTEXPR_ reverse_iterator& operator+=(difference_type n_) { return current -= n_, *this; }
    GPUABSTRACT_CONSTEXPR_ reverse_iterator& operator-=(difference_type n_) { return current += n_, *this; }
    GPUABSTRACT_CONSTEXPR_ reverse_iterator operator+(difference_type n_) const {
        return reverse_iterator(current - n_);
    }
    GPUABSTRACT_CONSTEXPR_ reverse_iterator operator-(difference_type n_) const {
        return reverse_iterator(current + n_);
    }
};

template <class T_>
GPUABSTRACT_CONSTEXPR_ reverse_iterator<T_> operator+(ptrdiff_t n_, const reverse_iterator<T_>& a_) {
    return a_ + n_;
}
template <class T_, class U_>
GPUABSTRACT_CONSTEXPR_ auto operator-(const reverse_iterator<T_>& a_, const reverse_iterator<U_>& b_)
    -> decltype(b_.base() - a_.base()) {
    return b_.base() - a_.base();
}
template <class T_, class U_>
GPUABSTRACT_CONSTEXPR_ bool operator==(const reverse_iterator<T_>& a_, const reverse_iterator<U_>& b_) {
    return a_.base() == b_.base();
}
template <class T_, class U_>
GPUABSTRACT_CONSTEXPR_ bool operator<(const reverse_iterator<T_>& a_, const reverse_iterator<U_>& b_) {
    return b_.base() < a_.base();
}
GPUABSTRACT_ORDERED_((class T_, class U_), const reverse_iterator<T_>& a_, const reverse_iterator<U_>& b_)
template <class It_> GPUABSTRACT_CONSTEXPR_ reverse_iterator<It_> make_reverse_iterator(It_ place_) {
    return reverse_iterator<It_>(place_);
}

#define GPUABSTRACT_ACCESS_(name, Result_, ...)                                                         \
    template <class T_> GPUABSTRACT_CONSTEXPR_ auto name(T_& items_) -> decltype(items_.name()) {       \
        return items_.name();                                                                           \
    }                                                                                                   \
    template <class T_> GPUABSTRACT_CONSTEXPR_ auto name(const T_& items_) -> decltype(items_.name()) { \
        return items_.name();                                                                           \
    }                                                                                                   \
    template <class T_, size_t N_> GPUABSTRACT_CONSTEXPR_ Result_ name(T_(&items_)[N_]) noexcept {      \
        return __VA_ARGS__;                                                                             \
    }
GPUABSTRACT_ACCESS_(begin, T_*, items_)
GPUABSTRACT_ACCESS_(end, T_*, items_ + N_)
GPUABSTRACT_ACCESS_(rbegin, reverse_iterator<T_*>, reverse_iterator<T_*>(items_ + N_))
GPUABSTRACT_ACCESS_(rend, reverse_iterator<T_*>, reverse_iterator<T_*>(items_))
GPUABSTRACT_ACCESS_(data, T_*, items_)
#undef GPUABSTRACT_ACCESS_

template <class T_> GPUABSTRACT_CONSTEXPR_ const T_* data(initializer_list<T_> items_) noexcept {
    return items_.begin();
}
template <class T_> GPUABSTRACT_CONSTEXPR_ auto cbegin(const T_& items_) -> decltype(std::begin(items_)) {
    return std::begin(items_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ auto cend(const T_& items_) -> decltype(std::end(items_)) {
    return std::end(items_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ auto size(const T_& items_) -> decltype(items_.size()) {
    return items_.size();
}
template <class T_, size_t N_> GPUABSTRACT_CONSTEXPR_ size_t size(const T_ (&)[N_]) noexcept { return N_; }
template <class T_> GPUABSTRACT_CONSTEXPR_ auto ssize(const T_& items_)
    -> decltype(ptrdiff_t(std::size(items_))) {
    return std::size(items_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ auto empty(const T_& items_) -> decltype(std::size(items_) == 0) {
    return std::size(items_) == 0;
}
