// <cstring>, apart from memcpy and memset, which are the backend's.
// They are templates so as to give way to a program's own functions of these names.

template <class = void> GPUABSTRACT_INLINE_ int memcmp(const void* a_, const void* b_, size_t n_) {
    auto x_ = static_cast<const unsigned char*>(a_), y_ = static_cast<const unsigned char*>(b_);
    for (size_t i_ = 0; i_ < n_; i_++)
        if (x_[i_] != y_[i_]) return x_[i_] - y_[i_];
    return 0;
}

template <class = void> GPUABSTRACT_INLINE_ void* memmove(void* to_, const void* from_, size_t n_) {
    auto x_ = static_cast<char*>(to_);
    auto y_ = static_cast<const char*>(from_);
    if (x_ < y_)
        for (size_t i_ = 0; i_ < n_; i_++) x_[i_] = y_[i_];
    else
        while (n_--) x_[n_] = y_[n_];
    return to_;
}

template <class = void> GPUABSTRACT_INLINE_ void* memchr(const void* from_, int c_, size_t n_) {
    for (auto x_ = static_cast<const char*>(from_); n_--; x_++)
        if (*x_ == char(c_)) return const_cast<char*>(x_);
    return nullptr;
}

template <class = void> GPUABSTRACT_CONSTEXPR_ size_t strlen(const char* s_) {
    size_t n_ = 0;
    while (s_[n_]) n_++;
    return n_;
}

template <class = void> GPUABSTRACT_CONSTEXPR_ int strncmp(const char* a_, const char* b_, size_t n_) {
    for (; n_--; a_++, b_++)
        if (*a_ != *b_ || !*a_) return static_cast<unsigned char>(*a_) - static_cast<unsigned char>(*b_);
    return 0;
}

template <class = void> GPUABSTRACT_CONSTEXPR_ int strcmp(const char* a_, const char* b_) {
    return strncmp<>(a_, b_, ~size_t(0));
}

template <class = void> GPUABSTRACT_CONSTEXPR_ char* strcpy(char* to_, const char* from_) {
    for (size_t i_ = 0; (to_[i_] = from_[i_]) != 0;) i_++;
    return to_;
}

template <class = void> GPUABSTRACT_CONSTEXPR_ char* strncpy(char* to_, const char* from_, size_t n_) {
    for (size_t i_ = 0; i_ < n_; i_++) to_[i_] = *from_ ? *from_++ : 0;
    return to_;
}

template <class = void> GPUABSTRACT_CONSTEXPR_ char* strcat(char* to_, const char* from_) {
    return strcpy<>(to_ + strlen<>(to_), from_), to_;
}

template <class = void> GPUABSTRACT_CONSTEXPR_ char* strchr(const char* s_, int c_) {
    for (; *s_ != char(c_); s_++)
        if (!*s_) return nullptr;
    return const_cast<char*>(s_);
}

template <class = void> GPUABSTRACT_CONSTEXPR_ char* strrchr(const char* s_, int c_) {
    for (size_t i_ = strlen<>(s_) + 1; i_--;)
        if (s_[i_] == char(c_)) return const_cast<char*>(s_ + i_);
    return nullptr;
}
