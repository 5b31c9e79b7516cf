// Stands in front of the real libhiprtc. Whenever that makes a code object, it is asked to compile the same
// again and stop short of the code generator, and the result is filed. The functions that are not here reach
// the real library directly, since this one depends on it.
#include <dlfcn.h>
#include <hip/hiprtc.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <vector>

#include "filing.h"

#define REAL(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function))

namespace {

std::mutex mutex;
std::map<hiprtcProgram, hiprtcProgram> twins;

hiprtcProgram& twin_of(hiprtcProgram program) {
    std::lock_guard lock(mutex);
    return twins[program];
}

std::string read(hiprtcProgram program, auto get_size, auto get) {
    size_t size = 0;
    get_size(program, &size);
    std::string output(size, '\0');
    if (size) get(program, output.data());
    return output;
}

void file_bitcode(hiprtcProgram twin, std::vector<const char*> options, const std::string& path) {
    // The first makes hiprtc give bitcode, and the second keeps clang from changing anything for it.
    options.insert(options.end(), {"-fgpu-rdc", "-fno-gpu-rdc"});
    if (REAL(hiprtcCompileProgram)(twin, options.size(), options.data()) != HIPRTC_SUCCESS) return;
    const std::string unfinished = path + "." + std::to_string(gettid());
    std::ofstream(unfinished) << read(twin, hiprtcGetBitcodeSize, hiprtcGetBitcode);
    std::filesystem::rename(unfinished, path);
}

}  // namespace

hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char* name, int count,
                                 const char** headers, const char** header_names) {
    const auto create = [&](hiprtcProgram* result) {
        return REAL(hiprtcCreateProgram)(result, source, name, count, headers, header_names);
    };
    const hiprtcResult result = create(program);
    return result == HIPRTC_SUCCESS ? create(&twin_of(*program)) : result;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char** options) {
    const hiprtcResult result = REAL(hiprtcCompileProgram)(program, count, options);
    const std::string code = result == HIPRTC_SUCCESS ? read(program, hiprtcGetCodeSize, hiprtcGetCode) : "";
    if (!code.empty() && !std::filesystem::exists(bitcode_path(code))) {
        file_bitcode(twin_of(program), {options, options + count}, bitcode_path(code));
    }
    return result;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
    if (program) {
        std::lock_guard lock(mutex);
        if (auto twin = twins.extract(*program)) REAL(hiprtcDestroyProgram)(&twin.mapped());
    }
    return REAL(hiprtcDestroyProgram)(program);
}
