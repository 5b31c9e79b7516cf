// <algorithm>: what depends on an order. Nothing here recurses or allocates.

template <class T_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ const T_& clamp(const T_& a_, const T_& low_, const T_& high_, Less_ before_ = {}) {
    return before_(a_, low_) ? low_ : before_(high_, a_) ? high_ : a_;
}

template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ It_ min_element(It_ from_, It_ to_, Less_ before_ = {}) {
    It_ best_ = from_;
    for (; from_ != to_; ++from_)
        if (before_(*from_, *best_)) best_ = from_;
    return best_;
}

template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ It_ max_element(It_ from_, It_ to_, Less_ before_ = {}) {
    It_ best_ = from_;
    for (; from_ != to_; ++from_)
        if (before_(*best_, *from_)) best_ = from_;
    return best_;
}

template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ pair<It_, It_> minmax_element(It_ from_, It_ to_, Less_ before_ = {}) {
    It_ low_ = from_, high_ = from_;
    for (; from_ != to_; ++from_) {
        if (before_(*from_, *low_)) low_ = from_;
        else if (!before_(*from_, *high_)) high_ = from_;
    }
    return {low_, high_};
}

template <class T_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ T_(min)(initializer_list<T_> items_, Less_ before_ = {}) {
    return *std::min_element(items_.begin(), items_.end(), before_);
}
template <class T_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ T_(max)(initializer_list<T_> items_, Less_ before_ = {}) {
    return *std::max_element(items_.begin(), items_.end(), before_);
}

template <class T_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ pair<const T_&, const T_&> minmax(const T_& a_, const T_& b_, Less_ before_ = {}) {
    if (before_(b_, a_)) return {b_, a_};
    return {a_, b_};
}

template <class T_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ pair<T_, T_> minmax(initializer_list<T_> items_, Less_ before_ = {}) {
    auto found_ = std::minmax_element(items_.begin(), items_.end(), before_);
    return {*found_.first, *found_.second};
}

template <class It_, class Test_>
GPUABSTRACT_CONSTEXPR_ It_ partition_point(It_ from_, It_ to_, Test_ test_) {
    for (auto n_ = std::distance(from_, to_); n_ > 0;) {
        It_ middle_ = std::next(from_, n_ / 2);
        if (test_(*middle_)) from_ = ++middle_, n_ -= n_ / 2 + 1;
        else n_ /= 2;
    }
    return from_;
}

namespace detail_ {
template <class T_, class Less_, bool OrEquals_> struct precedes_ {
    const T_& key_;
    Less_& before_;
    template <class U_> GPUABSTRACT_CONSTEXPR_ bool operator()(const U_& a_) const {
        if constexpr (OrEquals_) return !before_(key_, a_);
        else return before_(a_, key_);
    }
};
}  // namespace detail_

template <class It_, class T_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ It_ lower_bound(It_ from_, It_ to_, const T_& key_, Less_ before_ = {}) {
    return std::partition_point(from_, to_, detail_::precedes_<T_, Less_, false>{key_, before_});
}

template <class It_, class T_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ It_ upper_bound(It_ from_, It_ to_, const T_& key_, Less_ before_ = {}) {
    return std::partition_point(from_, to_, detail_::precedes_<T_, Less_, true>{key_, before_});
}

template <class It_, class T_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ pair<It_, It_> equal_range(It_ from_, It_ to_, const T_& key_, Less_ before_ = {}) {
    return {std::lower_bound(from_, to_, key_, before_), std::upper_bound(from_, to_, key_, before_)};
}

template <class It_, class T_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ bool binary_search(It_ from_, It_ to_, const T_& key_, Less_ before_ = {}) {
    from_ = std::lower_bound(from_, to_, key_, before_);
    return from_ != to_ && !before_(key_, *from_);
}

template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ It_ is_sorted_until(It_ from_, It_ to_, Less_ before_ = {}) {
    if (from_ != to_)
        for (It_ old_ = from_; ++from_ != to_ && !before_(*from_, *old_);) old_ = from_;
    return from_;
}

template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ bool is_sorted(It_ from_, It_ to_, Less_ before_ = {}) {
    return std::is_sorted_until(from_, to_, before_) == to_;
}

template <class It_, class Other_, class Out_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ Out_ merge(It_ from_, It_ to_, Other_ from2_, Other_ to2_, Out_ out_,
                                  Less_ before_ = {}) {
    for (; from_ != to_ && from2_ != to2_; ++out_) {
        if (before_(*from2_, *from_)) *out_ = *from2_, ++from2_;
        else *out_ = *from_, ++from_;
    }
    return std::copy(from2_, to2_, std::copy(from_, to_, out_));
}

namespace detail_ {
template <class It_, class Less_>
__host__ __device__ constexpr void sift_down_(It_ items_, ptrdiff_t root_, ptrdiff_t n_, Less_& before_) {
    for (ptrdiff_t child_ = 2 * root_ + 1; child_ < n_; root_ = child_, child_ = 2 * root_ + 1) {
        if (child_ + 1 < n_ && !before_(items_[child_ + 1], items_[child_])) child_++;
        if (!before_(items_[root_], items_[child_])) break;
        std::iter_swap(items_ + root_, items_ + child_);
    }
}
}  // namespace detail_

template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ void make_heap(It_ from_, It_ to_, Less_ before_ = {}) {
    for (ptrdiff_t root_ = (to_ - from_) / 2; root_-- > 0;)
        detail_::sift_down_(from_, root_, to_ - from_, before_);
}

template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ void push_heap(It_ from_, It_ to_, Less_ before_ = {}) {
    for (ptrdiff_t i_ = to_ - from_ - 1; i_ > 0 && before_(from_[(i_ - 1) / 2], from_[i_]); i_ = (i_ - 1) / 2)
        std::iter_swap(from_ + (i_ - 1) / 2, from_ + i_);
}

template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ void pop_heap(It_ from_, It_ to_, Less_ before_ = {}) {
    if (to_ - from_ < 2) return;
    std::iter_swap(from_, --to_);
    detail_::sift_down_(from_, 0, to_ - from_, before_);
}

template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ void sort_heap(It_ from_, It_ to_, Less_ before_ = {}) {
    for (; to_ != from_; --to_) std::pop_heap(from_, to_, before_);
}

// By insertion, so its time is quadratic.
template <class It_, class Less_ = detail_::less_>
__host__ __device__ constexpr void stable_sort(It_ from_, It_ to_, Less_ before_ = {}) {
    for (It_ item_ = from_; item_ != to_; ++item_)
        for (It_ place_ = item_; place_ != from_ && before_(*place_, *(place_ - 1)); --place_)
            std::iter_swap(place_, place_ - 1);
}

template <class It_, class Less_ = detail_::less_>
__host__ __device__ constexpr void sort(It_ from_, It_ to_, Less_ before_ = {}) {
    if (to_ - from_ <= 16) return std::stable_sort(from_, to_, before_);
    std::make_heap(from_, to_, before_);
    std::sort_heap(from_, to_, before_);
}

template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ void partial_sort(It_ from_, It_, It_ to_, Less_ before_ = {}) {
    std::sort(from_, to_, before_);
}
template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ void nth_element(It_ from_, It_, It_ to_, Less_ before_ = {}) {
    std::sort(from_, to_, before_);
}

template <class It_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ bool next_permutation(It_ from_, It_ to_, Less_ before_ = {}) {
    if (from_ == to_) return false;
    It_ place_ = std::prev(to_);  // where the falling tail begins
    while (place_ != from_ && !before_(*std::prev(place_), *place_)) --place_;
    std::reverse(place_, to_);
    if (place_ == from_) return false;
    std::iter_swap(std::prev(place_), std::upper_bound(place_, to_, *std::prev(place_), before_));
    return true;
}
