// Builds and runs SPIR-V on the CPU. Intel's runtime takes the modules that use sub-groups, which PoCL gets wrong
// inside a branch. PoCL takes the others, since it keeps its builds. Nothing here needs the driver's lock.
#pragma once

#include <array>
#include <memory>

#include "spirv.h"

struct Argument {
    Parameter::Kind kind;
    std::string bytes;  // for local memory only the length counts
};

struct Launch {
    std::string kernel;
    std::vector<Argument> arguments;
    std::array<size_t, 3> groups, group_size;
};

class Program {
public:
    explicit Program(const Spirv& spirv);
    Program(const Program&) = delete;
    ~Program();

    size_t static_shared_bytes(const std::string& kernel) const;
    bool run(const Launch& launch) const;  // waits for the end; several threads may run kernels at once

    bool built = false;
    std::string log;

private:
    const struct OpenCL& runtime;
    struct _cl_program* program;
};
