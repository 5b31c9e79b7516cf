// Where a code object's LLVM IR is kept, between the compiler and the simulated device.
#pragma once

#include <string>
#include <string_view>

// setup.sh defines BITCODE_FOLDER. Sources that give the same machine code share one file, so a test of
// inline assembly must not spell what another test computes.
inline std::string bitcode_path(std::string_view code_object) {
    return BITCODE_FOLDER "/" + std::to_string(std::hash<std::string_view>{}(code_object)) + ".bc";
}
