// Loads, stores and atomics. Every address here is a generic one.
#include <atomic>
#include <cstring>

#include "launch.h"
#include "operations.h"

namespace simulator {
namespace {

[[gnu::noinline]] char* outside_shared_memory() {
    alignas(16) static thread_local char nowhere[16];
    return static_cast<char*>(std::memset(nowhere, 0, sizeof nowhere));  // the hardware reads zeros there
}

[[gnu::always_inline]] inline char* locate(const Wave& wave, int lane, Word address) {
    if (address >> 60 == 0) [[likely]]
        return reinterpret_cast<char*>(address);
    const uint32_t offset = address;
    if (address >> 60 == shared_space) {
        return offset < wave.group->shared_bytes ? wave.group->shared.data() + offset
                                                 : outside_shared_memory();
    }
    const bool is_private = address >> 60 == private_space && offset < Wave::stack_bytes;
    return is_private ? wave.stacks + lane * Wave::stack_bytes + offset : nullptr;
}

template <size_t size> void load(Wave& wave, const Step& step) {
    const Word *addresses = wave[step.a], offset = step.extra, mask = low_bits(step.result_bits);
    Word* result = wave[step.result];
    for_each(wave.active, [&](int lane) {
        Word word = 0;
        std::memcpy(&word, locate(wave, lane, addresses[lane] + offset), size);
        result[lane] = word & mask;
    });
}

template <size_t size> void store(Wave& wave, const Step& step) {
    const Word *addresses = wave[step.a], *values = wave[step.b], offset = step.extra;
    for_each(wave.active, [&](int lane) {
        std::memcpy(locate(wave, lane, addresses[lane] + offset), &values[lane], size);
    });
}

// Returns what was there.
Word swap_if(char* address, unsigned bits, Word expected, Word value) {
    const auto as = [&]<class T>(T found) -> Word {
        std::atomic_ref(*reinterpret_cast<T*>(address)).compare_exchange_strong(found, T(value));
        return found;
    };
    if (bits <= 16) return bits == 8 ? as(uint8_t(expected)) : as(uint16_t(expected));
    return bits == 32 ? as(uint32_t(expected)) : as(expected);
}

}  // namespace

Handler load_operation(unsigned bits) {
    return std::array{load<1>, load<2>, load<3>, load<4>, load<5>, load<6>, load<7>, load<8>}[(bits - 1) / 8];
}

Handler store_operation(unsigned bits) {
    return std::array{
        store<1>, store<2>, store<3>, store<4>, store<5>, store<6>, store<7>, store<8>}[(bits - 1) / 8];
}

// One lane at a time, with c for the new value.
void update_atomically(Wave& wave, const Step& step) {
    const Step change{
        reinterpret_cast<Handler>(step.data), step.c, step.result, step.b, 0, step.bits, step.bits};
    const Lanes lanes = wave.active;
    for (Lanes left = lanes; left; left &= left - 1) {
        const int lane = std::countr_zero(left);
        wave.active = Lanes{1} << lane;
        char* address = locate(wave, lane, wave[step.a][lane]);
        Word &expected = wave[step.result][lane], found = 0;
        std::memcpy(&found, address, step.bits / 8);
        do {
            expected = found;
            change.run(wave, change);
            found = swap_if(address, step.bits, expected, wave[step.c][lane]);
        } while (found != expected);
    }
    wave.active = lanes;
}

void compare_and_swap(Wave& wave, const Step& step) {
    for_each(wave.active, [&](int lane) {
        char* address = locate(wave, lane, wave[step.a][lane]);
        wave[step.result][lane] = swap_if(address, step.bits, wave[step.b][lane], wave[step.c][lane]);
    });
}

void copy_memory(Wave& wave, const Step& step) {
    for_each(wave.active, [&](int lane) {
        char *to = locate(wave, lane, wave[step.a][lane]), *from = locate(wave, lane, wave[step.b][lane]);
        std::memmove(to, from, wave[step.c][lane]);
    });
}

void fill_memory(Wave& wave, const Step& step) {
    for_each(wave.active, [&](int lane) {
        std::memset(locate(wave, lane, wave[step.a][lane]), wave[step.b][lane], wave[step.c][lane]);
    });
}

void stack_address(Wave& wave, const Step& step) {
    std::fill_n(wave[step.result], most_lanes, wave.frame->stack + step.extra);
}

}  // namespace simulator
