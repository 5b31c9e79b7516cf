// A built module. Nothing here needs the driver's lock.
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

struct Program {
    virtual ~Program() = default;
    virtual size_t static_shared_bytes(const std::string& kernel) const = 0;
    virtual bool run(
        const Launch& launch) const = 0;  // waits for the end; several threads may run kernels at once

    bool built = false;
    std::string log;
};

// Ends the process, as Intel's driver does, if this is host memory and the device has no atomics for that.
void check_atomic(const void* address);

std::unique_ptr<Program> build_on_pocl(const Spirv& spirv);
std::unique_ptr<Program> build_on_intel_cpu(const Spirv& spirv);
std::unique_ptr<Program> build_in_lockstep(const Spirv& spirv);
