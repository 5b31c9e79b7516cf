#include "executables.h"

#include <elf.h>

#include <memory>
#include <span>

#include "../device/program.h"
#include "faults.h"
#include "memory.h"

using namespace simulator;

namespace {

struct Symbol {
    hsa_symbol_kind_t kind;
    void* address;
    uint32_t size;
};

template <class T> std::span<const T> table(std::string_view file, size_t offset, size_t count) {
    return {reinterpret_cast<const T*>(file.data() + offset), count};
}

class Executable {
public:
    hsa_status_t load(std::string_view code_object) {
        program_ = std::make_unique<Program>(code_object);
        const auto& header = table<Elf64_Ehdr>(code_object, 0, 1)[0];
        if (!map_segments(code_object, table<Elf64_Phdr>(code_object, header.e_phoff, header.e_phnum))) {
            return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
        }

        auto sections = table<Elf64_Shdr>(code_object, header.e_shoff, header.e_shnum);
        for (const Elf64_Shdr& section : sections) {
            if (section.sh_type != SHT_DYNSYM) continue;
            const char* names = code_object.data() + sections[section.sh_link].sh_offset;
            size_t count = section.sh_size / sizeof(Elf64_Sym);
            for (const Elf64_Sym& symbol : table<Elf64_Sym>(code_object, section.sh_offset, count)) {
                if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) add_variable(names + symbol.st_name, symbol);
            }
        }
        for (const auto& [name, layout] : read_layouts(code_object)) add_kernel(name, layout);
        return ok;
    }

    std::map<std::string, Symbol> symbols;

private:
    bool map_segments(std::string_view code_object, std::span<const Elf64_Phdr> segments) {
        for (const Elf64_Phdr& segment : segments) {
            if (segment.p_type != PT_LOAD) continue;
            if (std::max(segment.p_vaddr, segment.p_memsz) > memory_per_agent) return false;
            if (segment.p_filesz > segment.p_memsz) return false;
            image_.resize(std::max<size_t>(image_.size(), segment.p_vaddr + segment.p_memsz));
            code_object.copy(&image_[segment.p_vaddr], segment.p_filesz, segment.p_offset);
        }
        return true;
    }

    // HIP is given the variable that the IR uses, where that has one.
    void add_variable(const std::string& name, const Elf64_Sym& symbol) {
        void* address = program_->variable(name);
        if (!address) address = &image_[symbol.st_value];
        symbols[name] = {HSA_SYMBOL_KIND_VARIABLE, address, static_cast<uint32_t>(symbol.st_size)};
    }

    // To the loader a kernel is its descriptor, a variable with the suffix ".kd".
    void add_kernel(const std::string& name, const KernelLayout& layout) {
        Kernel::Body body = builtin_kernel(name);
        Kernel& kernel = kernels_[name] = {layout, body ? body : program_->kernel(name)};
        if (symbols.contains(name + ".kd")) symbols[name + ".kd"] = {HSA_SYMBOL_KIND_KERNEL, &kernel, 0};
    }

    std::unique_ptr<Program> program_;
    std::vector<char> image_;
    std::map<std::string, Kernel> kernels_;
};

}  // namespace

hsa_status_t Kernel::run(const Dispatch& dispatch) const {
    std::vector<void*> arguments;
    for (const Argument& argument : layout.arguments) {
        void* address = static_cast<char*>(dispatch.packet.kernarg_address) + argument.offset;
        if (argument.is_pointer && !can_reach(dispatch.agent, *static_cast<void**>(address))) {
            memory_fault(dispatch.agent, "an argument points to another device, with no peer access");
        }
        arguments.push_back(address);
    }
    return body(dispatch, layout, arguments.data());
}

hsa_status_t hsa_code_object_reader_create_from_memory(const void* data, size_t size,
                                                       hsa_code_object_reader_t* reader) {
    *reader = handle_of<hsa_code_object_reader_t>(new std::string_view(static_cast<const char*>(data), size));
    return ok;
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t reader) {
    delete &object<std::string_view>(reader);
    return ok;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t, hsa_default_float_rounding_mode_t, const char*,
                                       hsa_executable_t* executable) {
    *executable = handle_of<hsa_executable_t>(new Executable);
    return ok;
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader, const char*,
                                                   hsa_loaded_code_object_t*) {
    // As in AMD's loader. ROCm 7's HIP itself lets through generic code that is for another family.
    const std::string_view code = object<std::string_view>(reader);
    const uint8_t machine = code.at(offsetof(Elf64_Ehdr, e_flags));
    const auto [own, generic] = object<Agent>(agent).machines;
    if (machine != own && machine != generic) return HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS;
    return object<Executable>(executable).load(code);
}

hsa_status_t hsa_executable_freeze(hsa_executable_t, const char*) { return ok; }

hsa_status_t hsa_executable_destroy(hsa_executable_t executable) {
    delete &object<Executable>(executable);
    return ok;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char* name,
                                               const hsa_agent_t*, hsa_executable_symbol_t* result) {
    const auto& symbols = object<Executable>(executable).symbols;
    auto found = symbols.find(name);
    if (found == symbols.end()) return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
    *result = handle_of<hsa_executable_symbol_t>(&found->second);
    return ok;
}

hsa_status_t hsa_executable_iterate_symbols(hsa_executable_t executable,
                                            hsa_status_t (*visit)(hsa_executable_t, hsa_executable_symbol_t,
                                                                  void*),
                                            void* data) {
    for (const auto& [name, symbol] : object<Executable>(executable).symbols) {
        hsa_status_t status = visit(executable, handle_of<hsa_executable_symbol_t>(&symbol), data);
        if (status != ok) return status;
    }
    return ok;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t handle,
                                            hsa_executable_symbol_info_t attribute, void* result) {
    const Symbol& symbol = object<Symbol>(handle);
    switch (attribute) {
        case HSA_EXECUTABLE_SYMBOL_INFO_TYPE: return answer(result, symbol.kind);
        case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
        case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS: return answer(result, symbol.address);
        case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE: return answer(result, symbol.size);
        case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
        case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST: return answer(result, false);
        default: return invalid;
    }
}
