// HIP compiles these from source when it starts. Their parameters are those of ROCm 6.3.3, which is why
// the rig pins that release.
#include <atomic>
#include <thread>

#include "executables.h"

namespace simulator {
namespace {

template <class T> T value(void* argument) {
    T result;
    std::memcpy(&result, argument, sizeof result);
    return result;
}

// (source, destination, size, ...)
void copy_buffer(void** arguments) {
    std::memmove(value<char*>(arguments[1]), value<char*>(arguments[0]), value<uint64_t>(arguments[2]));
}

// (start, pattern, units in the pattern, bytes in a unit, end, ...)
void fill_buffer(void** arguments) {
    char* start = value<char*>(arguments[0]);
    size_t size = value<char*>(arguments[4]) - start;
    size_t filled = value<uint32_t>(arguments[2]) * value<uint32_t>(arguments[3]);
    std::memcpy(start, value<char*>(arguments[1]), filled);
    for (; filled < size; filled *= 2) std::memcpy(start + filled, start, std::min(filled, size - filled));
}

// (32-bit word or null, 64-bit word or null, value)
void write_value(void** arguments) {
    if (auto word = value<uint32_t*>(arguments[0])) {
        std::atomic_ref{*word}.store(value<uint32_t>(arguments[2]));
    } else {
        std::atomic_ref{*value<uint64_t*>(arguments[1])}.store(value<uint64_t>(arguments[2]));
    }
}

template <class Word> bool holds(Word* word, void** arguments) {
    enum { at_least, equal, any_bit, any_bit_clear };
    Word operand = value<Word>(arguments[2]), mask = value<Word>(arguments[4]);
    Word current = std::atomic_ref(*word) & mask;
    switch (value<uint32_t>(arguments[3])) {
        case at_least: return current >= operand;
        case equal: return current == operand;
        case any_bit: return current & operand;
        default: return ~(current | operand) & mask;
    }
}

// (32-bit word or null, 64-bit word or null, value, relation, mask)
void wait_for_value(void** arguments) {
    auto narrow = value<uint32_t*>(arguments[0]);
    auto wide = value<uint64_t*>(arguments[1]);
    while (!(narrow ? holds(narrow, arguments) : holds(wide, arguments))) {
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
}

void nothing(void**) {}

}  // namespace

Kernel::Body builtin_kernel(const std::string& name) {
    static const auto& kernels = *new std::map<std::string, void (*)(void**)>{
        {"__amd_rocclr_copyBuffer", copy_buffer},
        {"__amd_rocclr_fillBufferAligned", fill_buffer},
        {"__amd_rocclr_streamOpsWrite", write_value},
        {"__amd_rocclr_streamOpsWait", wait_for_value},
        // The heap starts as zeros, which serves, and the grid barrier needs no preparing here.
        {"__amd_rocclr_initHeap", nothing},
        {"__amd_rocclr_gwsInit", nothing},
    };
    auto found = kernels.find(name);
    if (found == kernels.end()) return {};
    return [run = found->second](const Dispatch&, const KernelLayout&, void** arguments) {
        run(arguments);
        return ok;
    };
}

}  // namespace simulator
