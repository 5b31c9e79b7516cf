#include "spirv.h"

#include <set>
#include <spirv/unified1/spirv.hpp>

#include "rig.h"

using namespace spv;

namespace {

constexpr size_t HEADER_WORDS = 5, VERSION_WORD = 1, BOUND_WORD = 3;

struct Layout {
    size_t size, alignment;
};

// The declarations of a module, by result id.
struct Declarations {
    std::map<uint32_t, Instruction> types;
    std::map<uint32_t, uint32_t> constants;
    std::map<uint32_t, std::string> exported;
    std::set<uint32_t> packed, by_value;

    void note(const Instruction& instruction) {
        auto& [op, operands] = instruction;
        if (op >= OpTypeVoid && op <= OpTypeFunction) types[operands[0]] = instruction;
        if (op == OpConstant) constants[operands[1]] = operands[2];
        if (op != OpDecorate) return;
        if (operands[1] == DecorationCPacked) packed.insert(operands[0]);
        if (operands[1] == DecorationFuncParamAttr && operands[2] == FunctionParameterAttributeByVal) {
            by_value.insert(operands[0]);
        }
        if (operands[1] == DecorationLinkageAttributes && operands.back() == LinkageTypeExport) {
            exported[operands[0]] = instruction.text(2);
        }
    }

    bool is_narrow(uint32_t id) const {
        auto type = types.find(id);
        return type != types.end() && type->second.op == OpTypeInt && type->second.operands[1] < 32;
    }

    Layout layout(uint32_t type) const {
        auto& [op, operands] = types.at(type);
        if (op == OpTypeInt || op == OpTypeFloat) return {operands[1] / 8, operands[1] / 8};
        if (op == OpTypePointer) return {8, 8};
        if (op == OpTypeStruct) return struct_layout(type);
        if (op == OpTypeVector) {
            size_t size = layout(operands[1]).size * (operands[2] == 3 ? 4 : operands[2]);
            return {size, size};
        }
        if (op == OpTypeArray) {
            Layout item = layout(operands[1]);
            return {item.size * constants.at(operands[2]), item.alignment};
        }
        return {1, 1};
    }

    Layout struct_layout(uint32_t type) const {
        auto round_up = [](size_t size, size_t unit) { return (size + unit - 1) / unit * unit; };
        const Words& operands = types.at(type).operands;
        Layout whole{0, 1};
        for (size_t i = 1; i < operands.size(); i++) {
            Layout member = layout(operands[i]);
            if (packed.count(type)) member.alignment = 1;
            whole.size = round_up(whole.size, member.alignment) + member.size;
            whole.alignment = std::max(whole.alignment, member.alignment);
        }
        return {round_up(whole.size, whole.alignment), whole.alignment};
    }

    size_t pointee_size(uint32_t pointer_type) const {
        return layout(types.at(pointer_type).operands[2]).size;
    }

    Parameter parameter(uint32_t type, uint32_t id) const {
        auto& [op, operands] = types.at(type);
        if (op != OpTypePointer) return {Parameter::VALUE, layout(type).size};
        if (by_value.count(id)) return {Parameter::VALUE, pointee_size(type)};
        return {operands[1] == StorageClassWorkgroup ? Parameter::LOCAL_MEMORY : Parameter::POINTER, 8};
    }
};

// Adds Spirv::ADDRESS_KERNEL to a module.
class AddressKernel {
public:
    AddressKernel(Instructions& module, uint32_t& bound) : module(module), bound(bound) {}

    void add(const Words& variables, bool lists_interface) {
        uint32_t nothing = type(OpTypeVoid, {});
        uint32_t address = type(OpTypeInt, {64, 0});
        uint32_t table_type = type(OpTypePointer, {StorageClassCrossWorkgroup, address});
        uint32_t signature = type(OpTypeFunction, {nothing, table_type});
        uint32_t function = bound++, table = bound++;
        module.push_back({OpFunction, {nothing, function, FunctionControlMaskNone, signature}});
        module.push_back({OpFunctionParameter, {table_type, table}});
        module.push_back({OpLabel, {bound++}});
        for (uint32_t i = 0; i < variables.size(); i++) {
            uint32_t index = bound++, slot = bound++, value = bound++;
            module.insert(first(OpFunction), {OpConstant, {address, index, i, 0}});
            module.push_back({OpInBoundsPtrAccessChain, {table_type, slot, table, index}});
            module.push_back({OpConvertPtrToU, {address, value, variables[i]}});
            module.push_back({OpStore, {slot, value}});
        }
        module.push_back({OpReturn, {}});
        module.push_back({OpFunctionEnd, {}});

        Words entry_point{ExecutionModelKernel, function};
        entry_point.resize(2 + strlen(Spirv::ADDRESS_KERNEL) / 4 + 1);
        memcpy(&entry_point[2], Spirv::ADDRESS_KERNEL, strlen(Spirv::ADDRESS_KERNEL));
        if (lists_interface) entry_point.insert(entry_point.end(), variables.begin(), variables.end());
        module.insert(first(OpMemoryModel) + 1, {OpEntryPoint, entry_point});
    }

private:
    Instructions::iterator first(Op op) {
        return std::find_if(module.begin(), module.end(), [op](auto& other) { return other.op == op; });
    }

    // A type may be declared only once.
    uint32_t type(Op op, Words operands) {
        for (auto& other : module) {
            if (other.op == op && Words(other.operands.begin() + 1, other.operands.end()) == operands) {
                return other.operands[0];
            }
        }
        operands.insert(operands.begin(), bound);
        module.insert(first(OpFunction), {op, operands});
        return bound++;
    }

    Instructions& module;
    uint32_t& bound;
};

}  // namespace

Instructions decode(const Words& words) {
    // Intel's driver would end the process.
    require(words.size() > HEADER_WORDS && words[0] == MagicNumber, "malformed SPIR-V reached the driver");
    Instructions instructions;
    for (auto at = words.begin() + HEADER_WORDS; at != words.end();) {
        long length = *at >> WordCountShift;
        require(length > 0 && length <= words.end() - at, "malformed SPIR-V reached the driver");
        instructions.push_back({Op(*at & OpCodeMask), Words(at + 1, at + length)});
        at += length;
    }
    return instructions;
}

Spirv::Spirv(const uint8_t* binary, size_t size) : words(size / 4) {
    memcpy(words.data(), binary, 4 * words.size());
    Instructions instructions = decode(words);
    Declarations declared;
    std::map<uint32_t, KernelFacts*> entry_points;
    KernelFacts* current = nullptr;
    Words variable_ids;
    std::set<uint32_t> narrow, widened, with_addresses;
    for (const Instruction& instruction : instructions) {
        auto& [op, operands] = instruction;
        declared.note(instruction);
        if (current && operands.size() > 2 && declared.is_narrow(operands[0])) narrow.insert(operands[1]);
        if ((op == OpUConvert || op == OpSConvert) && (narrow.count(operands[2]) || widened.count(operands[2])))
            widened.insert(operands[1]);
        if (op == OpCapability && operands[0] == CapabilityFloat64) {
            uses_doubles = true;
        } else if (op == OpCapability && operands[0] == CapabilitySubgroupDispatch) {
            uses_sub_groups = true;
        } else if ((op >= OpAtomicExchange && op <= OpAtomicXor) || op == OpAtomicFAddEXT) {
            uses_atomics = true;
        } else if (op == OpSubgroupShuffleINTEL) {
            shuffles_widened |= widened.count(operands[2]);
        } else if (op == OpSpecConstantComposite) {
            with_addresses.insert(operands[1]);
        } else if (op == OpEntryPoint) {
            entry_points[operands[1]] = &kernels[instruction.text(2)];
        } else if (op == OpExecutionMode && operands[1] == ExecutionModeLocalSize) {
            entry_points.at(operands[0])->required_group.assign(operands.begin() + 2, operands.end());
        } else if (op == OpFunction) {
            current = entry_points[operands[1]];
        } else if (op == OpFunctionParameter && current) {
            current->parameters.push_back(declared.parameter(operands[0], operands[1]));
        } else if (op == OpVariable && operands[2] == StorageClassCrossWorkgroup) {
            if (!declared.exported.count(operands[1])) continue;
            variables.push_back({declared.exported[operands[1]], declared.pointee_size(operands[0])});
            variable_ids.push_back(operands[1]);
            exports_addresses |= operands.size() > 3 && with_addresses.count(operands[3]);
        }
    }
    if (!variables.empty()) {
        AddressKernel(instructions, words[BOUND_WORD]).add(variable_ids, words[VERSION_WORD] >= 0x10400);
    }
    words.resize(HEADER_WORDS);
    for (auto& [op, operands] : instructions) {
        // For any other language, PoCL gives all groups one copy of a Workgroup variable.
        if (op == OpSource) operands = {SourceLanguageOpenCL_C, 200000};
        words.push_back((operands.size() + 1) << WordCountShift | op);
        words.insert(words.end(), operands.begin(), operands.end());
    }
}
