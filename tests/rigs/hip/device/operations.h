// The handlers of the steps that compute. Each function returns null for a name that it does not know.
// Names are LLVM's: an instruction's, or an intrinsic's without "llvm." and the types at its end.
#pragma once

#include <string_view>

#include "wave.h"

namespace simulator {

Handler integer_operation(std::string_view name);
// On integers of up to 128 bits. Each operand is two registers in a row, and so is the result.
Handler wide_operation(std::string_view name);
Handler real_operation(std::string_view name, unsigned bits);
Handler wave_operation(std::string_view name);  // those that see other lanes, or the launch

// At the address a + extra. A store writes b.
Handler load_operation(unsigned bits);
Handler store_operation(unsigned bits);
void update_atomically(Wave&, const Step&);  // at a, by the Handler in `data`, of the old value and b
void compare_and_swap(Wave&, const Step&);   // at a, from b to c
void copy_memory(Wave&, const Step&);        // to a from b, c bytes
void fill_memory(Wave&, const Step&);        // a with b, c bytes
void stack_address(Wave&, const Step&);      // `extra` bytes into the function's frame

// A generic pointer to shared or private memory is its 32-bit address with these bits above.
enum AddressSpace : unsigned { shared_space = 3, private_space = 5 };
constexpr Word aperture(unsigned space) {
    return space == shared_space || space == private_space ? Word{space} << 60 : 0;
}

constexpr Word cast_pointer(Word pointer, unsigned from, unsigned to) {
    constexpr Word short_null = 0xffffffff;
    if (aperture(from)) return pointer == short_null ? 0 : pointer | aperture(from);
    return aperture(to) ? (pointer ? uint32_t(pointer) : short_null) : pointer;
}

constexpr int64_t with_sign(Word word, unsigned bits) { return int64_t(word << (64 - bits)) >> (64 - bits); }

#define OPERATION(label, ...)                                                                      \
    if (name == label) {                                                                           \
        return apply<[]([[maybe_unused]] Word a, [[maybe_unused]] Word b, [[maybe_unused]] Word c, \
                        [[maybe_unused]] const Step& step) { return (__VA_ARGS__); }>;             \
    }

}  // namespace simulator
