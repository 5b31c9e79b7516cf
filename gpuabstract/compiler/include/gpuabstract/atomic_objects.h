// What atomic and atomic_ref share: operations with a scope and a memory order, over relaxed primitives.
#pragma once
#include <cuda/std/cstdint>
#include <cuda/std/type_traits>

#include "atomics.h"

namespace cuda {

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread = 10 };

namespace std {
#if __cplusplus > 201703L
enum class memory_order { relaxed, consume, acquire, release, acq_rel, seq_cst };
#define GPUABSTRACT_ORDER_(name) inline constexpr memory_order memory_order_##name = memory_order::name;
GPUABSTRACT_ORDER_(relaxed)
GPUABSTRACT_ORDER_(consume)
GPUABSTRACT_ORDER_(acquire)
GPUABSTRACT_ORDER_(release)
GPUABSTRACT_ORDER_(acq_rel)
GPUABSTRACT_ORDER_(seq_cst)
#undef GPUABSTRACT_ORDER_
#else
enum memory_order {
    memory_order_relaxed,
    memory_order_consume,
    memory_order_acquire,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst
};
#endif
}  // namespace std

}  // namespace cuda

namespace gpuabstract {

using Order = cuda::std::memory_order;
constexpr Order sequential = cuda::std::memory_order_seq_cst;

GPUABSTRACT_CONSTEXPR_ Scope scope_of(cuda::thread_scope scope) {
    return scope == cuda::thread_scope_system   ? Scope::system
           : scope == cuda::thread_scope_device ? Scope::device
                                                : Scope::block;
}

// Gives an order to the relaxed access that happens during its life.
template <Scope scope> struct Fenced {
    Order order;
    GPUABSTRACT_INLINE_ Fenced(Order order) : order(order) {
        if (order >= cuda::std::memory_order_release) fence<scope>();
    }
    GPUABSTRACT_INLINE_ ~Fenced() {
        if (order != cuda::std::memory_order_relaxed && order != cuda::std::memory_order_release)
            fence<scope>();
    }
};

template <size_t size> struct WordOfSize {
    static_assert(size == 0, "an atomic has 1, 2, 4 or 8 bytes");
};
template <> struct WordOfSize<1> { using type = unsigned char; };
template <> struct WordOfSize<2> { using type = unsigned short; };
template <> struct WordOfSize<4> { using type = unsigned; };
template <> struct WordOfSize<8> { using type = unsigned long long; };

template <Scope scope, class Word>
GPUABSTRACT_INLINE_ Word swap_if_equal(Word* address, Word expected, Word word) {
    if constexpr (sizeof(Word) > 1) {
        return compare_and_swap<scope>(address, expected, word);
    } else {  // within the pair of bytes that holds it
        unsigned odd = reinterpret_cast<size_t>(address) % 2, shift = 8 * odd;
        auto pair = reinterpret_cast<unsigned short*>(address - odd);
        unsigned short old, found = 0;
        do {
            old = (found & ~(255 << shift)) | expected << shift;
            found = compare_and_swap<scope>(pair, old, (unsigned short)(old ^ (expected ^ word) << shift));
        } while (found != old && Word(found >> shift) == expected);
        return Word(found >> shift);
    }
}

// `Place` has the value's address. Every member is const volatile, so as to serve any object.
template <class T, cuda::thread_scope thread_scope, class Place> class AtomicObject : protected Place {
    static constexpr Scope scope = scope_of(thread_scope);
    using Word = typename WordOfSize<sizeof(T)>::type;

    GPUABSTRACT_INLINE_ Word* address() const volatile { return static_cast<Word*>(Place::address()); }
    static GPUABSTRACT_INLINE_ Word bits(T value) { return __builtin_bit_cast(Word, value); }
    static GPUABSTRACT_INLINE_ T value_of(Word word) { return __builtin_bit_cast(T, word); }
    GPUABSTRACT_INLINE_ Word peek() const volatile { return gpuabstract::load_coherent(address()); }

    template <Atomic operation, class U> static GPUABSTRACT_INLINE_ T combine(T a, U b) {
        if constexpr (operation == Atomic::exchange) return b;
        else if constexpr (operation == Atomic::add) return T(a + b);
        else if constexpr (operation == Atomic::minimum) return b < a ? b : a;
        else if constexpr (operation == Atomic::maximum) return a < b ? b : a;
        else if constexpr (operation == Atomic::bit_and) return T(a & b);
        else if constexpr (operation == Atomic::bit_or) return T(a | b);
        else return T(a ^ b);
    }

    template <Atomic operation, class U> GPUABSTRACT_INLINE_ T fetch(U operand, Order order) const volatile {
        Fenced<scope> fenced(order);
        if constexpr (operation == Atomic::exchange && sizeof(T) >= 4) {
            return value_of(gpuabstract::atomic<operation, scope>(address(), bits(operand)));
        } else if constexpr (cuda::std::is_integral_v<T> && sizeof(T) >= 4) {
            using Signed = cuda::std::make_signed_t<Word>;
            using Integer = cuda::std::conditional_t<cuda::std::is_signed_v<T>, Signed, Word>;
            return gpuabstract::atomic<operation, scope>(reinterpret_cast<Integer*>(address()),
                                                         Integer(operand));
        } else if constexpr (operation == Atomic::add && cuda::std::is_floating_point_v<T> &&
                             sizeof(T) >= 4) {
            return gpuabstract::atomic<operation, scope>(reinterpret_cast<T*>(address()), operand);
        } else {
            Word old, found = peek();
            do {
                old = found;
                found = gpuabstract::swap_if_equal<scope>(address(), old,
                                                          bits(combine<operation>(value_of(old), operand)));
            } while (found != old);
            return value_of(old);
        }
    }

protected:
    using Place::Place;

public:
    using value_type = T;
    using difference_type = cuda::std::conditional_t<cuda::std::is_pointer_v<T>, ptrdiff_t, T>;
    static constexpr bool is_always_lock_free = true;

    GPUABSTRACT_INLINE_ bool is_lock_free() const volatile { return true; }

    GPUABSTRACT_INLINE_ T load(Order order = sequential) const volatile {
        Fenced<scope> fenced(order);
        return value_of(peek());
    }
    GPUABSTRACT_INLINE_ void store(T value, Order order = sequential) const volatile {
        exchange(value, order);
    }
    GPUABSTRACT_INLINE_ operator T() const volatile { return load(); }

    GPUABSTRACT_INLINE_ T exchange(T value, Order order = sequential) const volatile {
        return fetch<Atomic::exchange>(value, order);
    }

    GPUABSTRACT_INLINE_ bool compare_exchange_strong(T& expected, T value, Order order = sequential,
                                                     Order on_failure = cuda::std::memory_order_relaxed) const
        volatile {
        Fenced<scope> fenced(order), fenced_on_failure(on_failure);
        Word found = gpuabstract::swap_if_equal<scope>(address(), bits(expected), bits(value));
        if (found == bits(expected)) return true;
        expected = value_of(found);
        return false;
    }
    GPUABSTRACT_INLINE_ bool compare_exchange_weak(T& expected, T value, Order order = sequential,
                                                   Order on_failure = cuda::std::memory_order_relaxed) const
        volatile {
        return compare_exchange_strong(expected, value, order, on_failure);
    }

    // Waiting polls, so there is nobody to notify.
    GPUABSTRACT_INLINE_ void wait(T old, Order order = sequential) const volatile {
        while (bits(load(order)) == bits(old)) {
        }
    }
    GPUABSTRACT_INLINE_ void notify_one() const volatile {}
    GPUABSTRACT_INLINE_ void notify_all() const volatile {}

#define GPUABSTRACT_FETCH_(name, operation, U)                                       \
    GPUABSTRACT_INLINE_ T name(U operand, Order order = sequential) const volatile { \
        return fetch<Atomic::operation>(operand, order);                             \
    }
    GPUABSTRACT_FETCH_(fetch_add, add, difference_type)
    GPUABSTRACT_FETCH_(fetch_min, minimum, T)
    GPUABSTRACT_FETCH_(fetch_max, maximum, T)
    GPUABSTRACT_FETCH_(fetch_and, bit_and, T)
    GPUABSTRACT_FETCH_(fetch_or, bit_or, T)
    GPUABSTRACT_FETCH_(fetch_xor, bit_xor, T)
#undef GPUABSTRACT_FETCH_

    GPUABSTRACT_INLINE_ T fetch_sub(difference_type operand, Order order = sequential) const volatile {
        if constexpr (cuda::std::is_integral_v<T>) return fetch_add(T(0 - Word(operand)), order);
        else return fetch_add(-operand, order);
    }

    GPUABSTRACT_INLINE_ T operator+=(difference_type operand) const volatile {
        return fetch_add(operand) + operand;
    }
    GPUABSTRACT_INLINE_ T operator-=(difference_type operand) const volatile {
        return fetch_sub(operand) - operand;
    }
    GPUABSTRACT_INLINE_ T operator&=(T operand) const volatile { return fetch_and(operand) & operand; }
    GPUABSTRACT_INLINE_ T operator|=(T operand) const volatile { return fetch_or(operand) | operand; }
    GPUABSTRACT_INLINE_ T operator^=(T operand) const volatile { return fetch_xor(operand) ^ operand; }
    GPUABSTRACT_INLINE_ T operator++() const volatile { return *this += 1; }
    GPUABSTRACT_INLINE_ T operator--() const volatile { return *this -= 1; }
    GPUABSTRACT_INLINE_ T operator++(int) const volatile { return fetch_add(1); }
    GPUABSTRACT_INLINE_ T operator--(int) const volatile { return fetch_sub(1); }
};

// A small value takes four bytes, as in NVIDIA's library.
template <class T> struct OwnPlace {
    alignas(sizeof(T) < 4 ? 4 : sizeof(T)) mutable T value;
    OwnPlace() = default;
    GPUABSTRACT_CONSTEXPR_ OwnPlace(T value) : value(value) {}
    GPUABSTRACT_INLINE_ void* address() const volatile { return (void*)__builtin_addressof(value); }
};

template <class T> struct OtherPlace {
    T* value;
    GPUABSTRACT_CONSTEXPR_ OtherPlace(T* value) : value(value) {}
    GPUABSTRACT_INLINE_ void* address() const volatile {
        return (void*)const_cast<const OtherPlace*>(this)->value;
    }
};

}  // namespace gpuabstract
