#include "modules.h"

#include <optional>

#include "faults.h"
#include "memory.h"
#include "program.h"

namespace {

struct Module : Object {
    Module(const ze_module_desc_t& desc)
        : spirv(desc.pInputModule, desc.inputSize), flags(desc.pBuildFlags ? desc.pBuildFlags : "") {}
    bool has_flag(const char* flag) const { return flags.find(flag) != flags.npos; }

    Spirv spirv;
    std::string flags;
    std::shared_ptr<Device> device;
    std::unique_ptr<Program> program;
    std::map<std::string, std::shared_ptr<Allocation>> variables;
    int kernel_count = 0;
};

struct BuildLog : Object {
    std::string text;
};

struct Kernel : Object {
    std::shared_ptr<Module> module;
    std::string name;
    KernelFacts facts;
    size_t static_shared_bytes;
    std::vector<std::optional<Argument>> arguments;
    std::array<size_t, 3> group_size{};
    bool indirect_access = false;
};

std::string bytes_of(const void* pointer) {
    return {reinterpret_cast<const char*>(&pointer), sizeof pointer};
}

void locate_variables(Module& module) {
    std::vector<void*> addresses(module.spirv.variables.size());
    if (addresses.empty()) return;
    {
        Unlocked unlocked;
        Argument table{Parameter::POINTER, bytes_of(addresses.data())};
        module.program->run({Spirv::ADDRESS_KERNEL, {table}, {1, 1, 1}, {1, 1, 1}});
    }
    for (size_t i = 0; i < addresses.size(); i++) {
        auto& [name, size] = module.spirv.variables[i];
        module.variables[name] = add_allocation(addresses[i], size, ZE_MEMORY_TYPE_DEVICE, module.device);
    }
}

// PoCL gets a shuffle inside a branch wrong, and faults on an address that a variable starts with.
// Intel's CPU runtime makes no warp across a block's rows.
std::unique_ptr<Program> build(const Spirv& spirv) {
    if (getenv("RIG_ZE_ON_INTEL_CPU")) return build_on_intel_cpu(spirv);
    bool checks_atomics = spirv.uses_atomics && !profile.modern;
    bool is_beyond_pocl = spirv.uses_sub_groups || spirv.exports_addresses;
    return is_beyond_pocl || checks_atomics ? build_in_lockstep(spirv) : build_on_pocl(spirv);
}

void create_module(ze_context_handle_t context, ze_device_handle_t device, const ze_module_desc_t* desc,
                   ze_module_handle_t* out, ze_module_build_log_handle_t* log_out) {
    get<Context>(context);
    check_structure(desc, ZE_STRUCTURE_TYPE_MODULE_DESC);
    auto log = std::make_shared<BuildLog>();
    if (log_out) publish(log_out, log);
    if (desc->format != ZE_MODULE_FORMAT_IL_SPIRV) {
        log->text = "the test driver runs only SPIR-V";
        throw Status{ZE_RESULT_ERROR_INVALID_NATIVE_BINARY};
    }
    auto module = std::make_shared<Module>(*desc);
    module->device = get<Device>(device);
    require(profile.modern || !module->spirv.uses_doubles, "this device has no doubles");
    require(profile.modern || !module->spirv.shuffles_widened, "Arc GPUs miscompile a widened number's shuffle");
    {
        Unlocked unlocked;
        module->program = build(module->spirv);
    }
    log->text = module->program->log.c_str();
    if (!module->program->built) throw Status{ZE_RESULT_ERROR_MODULE_BUILD_FAILURE};
    locate_variables(*module);
    publish(out, module);
}

void destroy_module(ze_module_handle_t handle) {
    auto module = get<Module>(handle);
    require(module->kernel_count == 0, "a module was destroyed before its kernels");
    for (auto& [name, allocation] : module->variables) remove_allocation(allocation);
    destroy_handle(handle);
}

void read_log(ze_module_build_log_handle_t handle, size_t* size, char* text) {
    auto log = get<BuildLog>(handle);
    if (text) snprintf(text, *size, "%s", log->text.c_str());
    *size = log->text.size() + 1;
}

void kernel_names(ze_module_handle_t handle, uint32_t* count, const char** names) {
    auto& kernels = get<Module>(handle)->spirv.kernels;
    auto kernel = kernels.begin();
    for (uint32_t i = 0, end = items_to_write(count, names, kernels.size()); i < end; i++, kernel++) {
        names[i] = kernel->first.c_str();
    }
}

void global_pointer(ze_module_handle_t handle, const char* name, size_t* size, void** address) {
    auto module = get<Module>(handle);
    if (!module->has_flag("-ze-take-global-address")) throw Status{ZE_RESULT_ERROR_UNSUPPORTED_FEATURE};
    if (!module->variables.count(name)) throw Status{ZE_RESULT_ERROR_INVALID_GLOBAL_NAME};
    if (size) *size = module->variables[name]->size;
    if (address) *address = module->variables[name]->start;
}

void create_kernel(ze_module_handle_t module, const ze_kernel_desc_t* desc, ze_kernel_handle_t* out) {
    check_structure(desc, ZE_STRUCTURE_TYPE_KERNEL_DESC);
    auto kernel = std::make_shared<Kernel>();
    kernel->module = get<Module>(module);
    kernel->name = desc->pKernelName;
    if (!kernel->module->spirv.kernels.count(kernel->name)) throw Status{ZE_RESULT_ERROR_INVALID_KERNEL_NAME};
    kernel->facts = kernel->module->spirv.kernels[kernel->name];
    kernel->static_shared_bytes = kernel->module->program->static_shared_bytes(kernel->name);
    kernel->arguments.resize(kernel->facts.parameters.size());
    kernel->module->kernel_count++;
    publish(out, kernel);
}

void destroy_kernel(ze_kernel_handle_t handle) {
    auto kernel = get<Kernel>(handle);
    destroy_handle(handle);
    kernel->module->kernel_count--;
}

void kernel_properties(ze_kernel_handle_t handle, ze_kernel_properties_t* out) {
    auto kernel = get<Kernel>(handle);
    if (void* next = clear_structure(out, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
                                     ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES)) {
        require(profile.modern, "this driver lacks the group size extension");
        static_cast<ze_kernel_max_group_size_properties_ext_t*>(next)->maxGroupSize = MAX_GROUP_SIZE;
    }
    out->numKernelArgs = kernel->arguments.size();
    out->maxSubgroupSize = SUBGROUP_SIZE;
    out->maxNumSubgroups = MAX_GROUP_SIZE / SUBGROUP_SIZE;
    out->localMemSize = kernel->static_shared_bytes;
    if (auto& required = kernel->facts.required_group; !required.empty()) {
        out->requiredGroupSizeX = required[0];
        out->requiredGroupSizeY = required[1];
        out->requiredGroupSizeZ = required[2];
    }
}

void set_group_size(ze_kernel_handle_t handle, uint32_t x, uint32_t y, uint32_t z) {
    auto kernel = get<Kernel>(handle);
    auto& required = kernel->facts.required_group;
    uint64_t threads = uint64_t(x) * y * z;
    if (threads == 0 || threads > MAX_GROUP_SIZE || (!required.empty() && required != std::vector{x, y, z})) {
        throw Status{ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION};
    }
    kernel->group_size = {x, y, z};
}

void set_argument(ze_kernel_handle_t handle, uint32_t index, size_t size, const void* value) {
    auto kernel = get<Kernel>(handle);
    require(index < kernel->arguments.size(), "the kernel has no such argument");
    Parameter parameter = kernel->facts.parameters[index];
    if (parameter.kind == Parameter::LOCAL_MEMORY) {
        require(!value && size > 0 && size <= MAX_SHARED_MEMORY, "local memory takes a size and no value");
    } else if (size != parameter.size) {
        complain("argument " + std::to_string(index) + " of " + kernel->name + " has " +
                 std::to_string(parameter.size) + " bytes, not " + std::to_string(size));
    }
    std::string bytes = value ? std::string(static_cast<const char*>(value), size) : std::string(size, '\0');
    kernel->arguments[index] = {parameter.kind, bytes};
}

void set_indirect_access(ze_kernel_handle_t handle, ze_kernel_indirect_access_flags_t flags) {
    get<Kernel>(handle)->indirect_access = flags & ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;
}

void set_cache_config(ze_kernel_handle_t handle, ze_cache_config_flags_t) { get<Kernel>(handle); }

void max_cooperative_groups(ze_kernel_handle_t handle, uint32_t* count) {
    require_modern();
    if (!get<Kernel>(handle)->group_size[0]) throw Status{ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION};
    *count = SUBSLICES;
}

// Checks the pointers in one argument, and notes the memory that the launch uses.
void check_pointers(const Kernel& kernel, const Argument& argument, Command& command) {
    for (size_t offset = 0; offset + sizeof(void*) <= argument.bytes.size(); offset += sizeof(void*)) {
        void* pointer;
        memcpy(&pointer, &argument.bytes[offset], sizeof pointer);
        if (argument.kind == Parameter::VALUE) {
            require(kernel.indirect_access || !find_allocation(pointer),
                    "a struct holds a pointer, but the kernel was not given indirect access");
        } else if (auto memory = use_memory(*kernel.module->device, pointer, 0)) {
            require(memory->size <= MAX_ALLOCATION ||
                        kernel.module->has_flag("-ze-opt-greater-than-4GB-buffer-required"),
                    "the module was not built for buffers over 4 GiB");
            command.uses.push_back(memory);
        }
    }
}

}  // namespace

Command launch_command(const Device& device, ze_kernel_handle_t handle, const ze_group_count_t& groups) {
    auto kernel = get<Kernel>(handle);
    require(kernel->module->device.get() == &device, "the kernel belongs to another device");
    require(kernel->group_size[0], "the kernel has no group size");
    require(groups.groupCountX && groups.groupCountY && groups.groupCountZ, "a launch has no groups");
    Command command{.uses = {kernel, kernel->module}};
    Launch launch{
        kernel->name, {}, {groups.groupCountX, groups.groupCountY, groups.groupCountZ}, kernel->group_size};
    size_t shared_bytes = kernel->static_shared_bytes;
    for (auto& argument : kernel->arguments) {
        require(argument.has_value(), "an argument was never set");
        launch.arguments.push_back(*argument);
        if (argument->kind == Parameter::LOCAL_MEMORY) {
            shared_bytes += argument->bytes.size();
        } else {
            check_pointers(*kernel, *argument, command);
        }
    }
    require(shared_bytes <= MAX_SHARED_MEMORY, "a launch has more shared memory than the device");
    command.work = [module = kernel->module, launch] {
        if (!module->program->run(launch)) lose_devices();
    };
    return command;
}

ENTRY_POINTS(Module, module) {
    table.pfnCreate = entry<create_module>;
    table.pfnDestroy = entry<destroy_module>;
    table.pfnGetKernelNames = entry<kernel_names>;
    table.pfnGetGlobalPointer = entry<global_pointer>;
}

ENTRY_POINTS(ModuleBuildLog, module_build_log) {
    table.pfnDestroy = entry<destroy_handle>;
    table.pfnGetString = entry<read_log>;
}

ENTRY_POINTS(Kernel, kernel) {
    table.pfnCreate = entry<create_kernel>;
    table.pfnDestroy = entry<destroy_kernel>;
    table.pfnGetProperties = entry<kernel_properties>;
    table.pfnSetGroupSize = entry<set_group_size>;
    table.pfnSetArgumentValue = entry<set_argument>;
    table.pfnSetIndirectAccess = entry<set_indirect_access>;
    table.pfnSetCacheConfig = entry<set_cache_config>;
    table.pfnSuggestMaxCooperativeGroupCount = entry<max_cooperative_groups>;
}
