// The sizes of host containers, for fields of a class template that device code has but cannot use.
#pragma once

namespace std {

template <class> class vector { void* words_[3]; };
template <> class vector<bool> { void* words_[5]; };
template <class> class shared_ptr { void* words_[2]; };
template <class> class weak_ptr { void* words_[2]; };
template <class> class unique_ptr { void* words_[1]; };

}  // namespace std
