// What the driver must know about a SPIR-V module and OpenCL does not tell.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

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
    bool uses_doubles = false, uses_sub_groups = false;
};
