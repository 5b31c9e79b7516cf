// Builds and runs SPIR-V with PoCL, or with Intel's CPU runtime.
#include "program.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cstring>
#include <iostream>

#include "faults.h"

namespace {

// A failure of OpenCL is the rig's own, and fails the run like a complaint.
bool succeeded(cl_int status, const char* what) {
    if (status != CL_SUCCESS)
        std::cerr << "Warning: OpenCL could not " << what << ": error " << status << "\n";
    return status == CL_SUCCESS;
}

// Started for its first module, because loading it takes longer than many tests do.
struct OpenCL {
    cl_device_id device;
    cl_context context;

    explicit OpenCL(decltype(clGetPlatformIDs)* find_platform) {
        DeviceThreads marked;
        cl_platform_id platform;
        if (!succeeded(find_platform(1, &platform, nullptr), "start")) abort();
        auto& own = **reinterpret_cast<cl_icd_dispatch**>(platform);  // the loader knows only PoCL
        if (!succeeded(own.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr), "start"))
            abort();
        context = own.clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    }
};

const OpenCL& pocl() {
    static const OpenCL started(clGetPlatformIDs);
    return started;
}

const OpenCL& intel_cpu() {
    static const OpenCL started([](cl_uint room, cl_platform_id* platforms, cl_uint* count) {
        void* library = dlopen(getenv("RIG_ZE_INTEL_CPU"), RTLD_NOW | RTLD_DEEPBIND);
        void* find = library ? dlsym(library, "clGetPlatformIDs") : nullptr;
        return find ? reinterpret_cast<decltype(clGetPlatformIDs)*>(find)(room, platforms, count)
                    : CL_INVALID_PLATFORM;
    });
    return started;
}

template <class T>
using Owned = std::unique_ptr<std::remove_pointer_t<T>, cl_int (*)(T)>;

Owned<cl_kernel> create_kernel(cl_program program, const std::string& name) {
    return {clCreateKernel(program, name.c_str(), nullptr), clReleaseKernel};
}

cl_int set_argument(cl_kernel kernel, cl_uint index, const Argument& argument) {
    if (argument.kind == Parameter::POINTER) {
        void* pointer;
        memcpy(&pointer, argument.bytes.data(), sizeof pointer);
        return clSetKernelArgSVMPointer(kernel, index, pointer);
    }
    const void* value = argument.kind == Parameter::VALUE ? argument.bytes.data() : nullptr;
    return clSetKernelArg(kernel, index, argument.bytes.size(), value);
}

class OpenCLProgram : public Program {
public:
    OpenCLProgram(const OpenCL& runtime, const Spirv& spirv);
    ~OpenCLProgram();
    size_t static_shared_bytes(const std::string& name) const override;
    bool run(const Launch& launch) const override;

private:
    const OpenCL& runtime;
    cl_program program;
};

OpenCLProgram::OpenCLProgram(const OpenCL& runtime, const Spirv& spirv) : runtime(runtime) {
    DeviceThreads marked;
    auto [device, context] = runtime;
    program = clCreateProgramWithIL(context, spirv.words.data(), 4 * spirv.words.size(), nullptr);
    if (!program) {
        log = "OpenCL could not read the SPIR-V";
        return;
    }
    const char* options = "-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt";
    built = clBuildProgram(program, 1, &device, options, nullptr, nullptr) == CL_SUCCESS;
    catch_faults();  // LLVM has set its own handlers
    if (built) return;
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    log.resize(size);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
}

OpenCLProgram::~OpenCLProgram() {
    if (program) clReleaseProgram(program);
}

size_t OpenCLProgram::static_shared_bytes(const std::string& name) const {
    cl_ulong size = 0;
    auto kernel = create_kernel(program, name);
    clGetKernelWorkGroupInfo(kernel.get(), runtime.device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof size, &size,
                             nullptr);
    return size;
}

bool OpenCLProgram::run(const Launch& launch) const {
    DeviceThreads marked;  // Intel's runtime starts its threads as it needs them
    auto [device, context] = runtime;
    auto kernel = create_kernel(program, launch.kernel);
    for (size_t i = 0; i < launch.arguments.size(); i++) {
        if (!succeeded(set_argument(kernel.get(), i, launch.arguments[i]), "set an argument")) return false;
    }
    size_t threads[3];
    for (int axis = 0; axis < 3; axis++) threads[axis] = launch.groups[axis] * launch.group_size[axis];
    Owned<cl_command_queue> queue(clCreateCommandQueueWithProperties(context, device, nullptr, nullptr),
                                  clReleaseCommandQueue);
    cl_int status = clEnqueueNDRangeKernel(queue.get(), kernel.get(), 3, nullptr, threads,
                                           launch.group_size.data(), 0, nullptr, nullptr);
    return succeeded(status, "launch a kernel") && succeeded(clFinish(queue.get()), "finish a kernel");
}

}  // namespace

std::unique_ptr<Program> build_on_pocl(const Spirv& spirv) {
    return std::make_unique<OpenCLProgram>(pocl(), spirv);
}

std::unique_ptr<Program> build_on_intel_cpu(const Spirv& spirv) {
    return std::make_unique<OpenCLProgram>(intel_cpu(), spirv);
}
