// Interprets kernels as a GPU runs them: the 32 lanes of a warp in step, and the hindmost first where they
// have parted. It knows the SPIR-V that gpuabstract writes, and stops at anything else.
#pragma once

#include <bit>
#include <functional>
#include <spirv/unified1/spirv.hpp>

#include "program.h"

namespace lockstep {

using Bits = uint64_t;  // a number, zero-extended, or an address
using Register = std::array<Bits, 32>;

struct Type {
    spv::Op op;
    size_t size = 0, alignment = 1, count = 0;
    Words parts;
    std::vector<size_t> offsets;  // of a struct's members
};

struct Scalar {
    size_t offset, size;
};

// Consecutive registers, one for each scalar in it.
struct Value {
    size_t first;
    uint32_t type;
};

struct Warp {
    std::unique_ptr<Register[]> registers;
    std::map<size_t, uint32_t> places;  // the lanes that go on at each step
    uint32_t active = 0;
    bool at_barrier = false;
    size_t next = 0;

    Register& operator[](size_t index) { return registers[index]; }

    template <class F> void each(F act) {
        for (uint32_t left = active; left; left &= left - 1) act(std::countr_zero(left));
    }

    void jump(size_t step, uint32_t lanes) {
        if (lanes) places[step] |= lanes;
        active &= ~lanes;
    }
};

using Step = std::function<void(Warp&)>;

struct Module {
    explicit Module(const Words& words);
    std::vector<Scalar> scalars(uint32_t type) const;
    void write(uint32_t constant, char* place) const;

    std::map<uint32_t, Type> types;
    std::map<uint32_t, Instruction> definitions;  // of constants and variables
    std::map<uint32_t, Instructions> functions;
    std::map<std::string, uint32_t> kernels;
    std::map<uint32_t, size_t> alignments;
    std::map<uint32_t, spv::BuiltIn> built_ins;
    std::map<uint32_t, std::shared_ptr<char>> variables;  // in global and constant memory
};

// An instruction that computes a value or touches memory. `value` finds an operand, and `result` is its own.
Step compute(const Module& module, const Instruction& instruction,
             const std::function<Value(uint32_t)>& value, Value result);

[[noreturn]] void unknown(const char* what, uint32_t number);
std::shared_ptr<char> allocate(size_t size);

}  // namespace lockstep
