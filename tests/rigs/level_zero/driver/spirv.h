// What the driver must know about a SPIR-V module and OpenCL does not tell.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <vector>

using Words = std::vector<uint32_t>;

struct Instruction {
    spv::Op op;
    Words operands;

    std::string text(size_t start) const {
        auto* characters = reinterpret_cast<const char*>(&operands.at(start));
        return std::string(characters, strnlen(characters, 4 * (operands.size() - start)));
    }
};
using Instructions = std::vector<Instruction>;

Instructions decode(const Words& words);

struct Parameter {
    enum Kind { VALUE, POINTER, LOCAL_MEMORY } kind;
    size_t size;
};

struct KernelFacts {
    std::vector<Parameter> parameters;
    std::vector<uint32_t> required_group;  // empty where any will do
};

struct Variable {
    std::string name;
    size_t size;
};

struct Spirv {
    // An added kernel, which writes the addresses of `variables` to its `ulong*` argument.
    static constexpr const char* ADDRESS_KERNEL = "rig_variable_addresses";

    Spirv(const uint8_t* binary, size_t size);

    std::vector<uint32_t> words;
    std::map<std::string, KernelFacts> kernels;
    std::vector<Variable> variables;  // the exported ones
    bool uses_doubles = false, uses_sub_groups = false, uses_atomics = false;
    bool exports_addresses = false;  // in the initial value of a variable
    bool shuffles_widened = false;  // a number of 8 or 16 bits, converted to 32
};
