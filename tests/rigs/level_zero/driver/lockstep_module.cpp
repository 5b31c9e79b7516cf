// Types, constants and variables.
#include <cstring>
#include <iostream>
#include <set>

#include "lockstep.h"

using namespace spv;

namespace lockstep {

void unknown(const char* what, uint32_t number) {
    std::cerr << "The test driver cannot interpret the " << what << " " << number << "\n";
    abort();
}

std::shared_ptr<char> allocate(size_t size) {
    return {static_cast<char*>(aligned_alloc(256, (size | 255) + 1)), free};
}

static Type read_type(const Module& module, const Instruction& instruction, bool is_packed) {
    auto& [op, words] = instruction;
    Type type{op};
    if (op == OpTypeInt || op == OpTypeFloat) type.size = type.alignment = words[1] / 8;
    if (op == OpTypeBool) type.size = 1;
    if (op == OpTypePointer) type = {op, 8, 8, 0, {words[2]}};
    if (op == OpTypeArray || op == OpTypeVector) {
        const Type& item = module.types.at(words[1]);
        size_t count = op == OpTypeVector ? words[2] : module.definitions.at(words[2]).operands[2];
        type = {op, item.size * count, item.alignment, count, {words[1]}};
    }
    auto pad = [&](size_t unit) { type.size = (type.size + unit - 1) / unit * unit; };
    for (size_t i = 1; op == OpTypeStruct && i < words.size(); i++) {
        const Type& member = module.types.at(words[i]);
        if (!is_packed) pad(member.alignment), type.alignment = std::max(type.alignment, member.alignment);
        type.parts.push_back(words[i]);
        type.offsets.push_back(type.size);
        type.size += member.size;
        type.count++;
    }
    pad(type.alignment);
    return type;
}

static std::pair<uint32_t, size_t> member(const Module& module, const Type& type, size_t index) {
    if (type.op == OpTypeStruct) return {type.parts[index], type.offsets[index]};
    return {type.parts[0], index * module.types.at(type.parts[0]).size};
}

Module::Module(const Words& words) {
    std::set<uint32_t> packed;
    Instructions* function = nullptr;
    for (const Instruction& instruction : decode(words)) {
        auto& [op, operands] = instruction;
        if (op == OpFunction) function = &functions[operands[1]];
        if (function) {
            function->push_back(instruction);
        } else if (op == OpEntryPoint) {
            kernels[instruction.text(2)] = operands[1];
        } else if (op == OpDecorate && operands[1] == DecorationBuiltIn) {
            built_ins[operands[0]] = BuiltIn(operands[2]);
        } else if (op == OpDecorate && operands[1] == DecorationAlignment) {
            alignments[operands[0]] = operands[2];
        } else if (op == OpDecorate && operands[1] == DecorationCPacked) {
            packed.insert(operands[0]);
        } else if (op >= OpTypeVoid && op <= OpTypeFunction) {
            types[operands[0]] = read_type(*this, instruction, packed.count(operands[0]));
        } else if (op == OpVariable || (op >= OpConstantTrue && op <= OpSpecConstantOp)) {
            definitions[operands[1]] = instruction;
            if (op != OpVariable || operands[2] == StorageClassWorkgroup || operands[2] == StorageClassInput)
                continue;
            variables[operands[1]] = allocate(types.at(types.at(operands[0]).parts[0]).size);
            if (operands.size() > 3) write(operands[3], variables[operands[1]].get());
        }
    }
}

std::vector<Scalar> Module::scalars(uint32_t id) const {
    const Type& type = types.at(id);
    if (!type.count) return std::vector<Scalar>(type.size > 0, {0, type.size});
    std::vector<Scalar> found;
    for (size_t i = 0; i < type.count; i++) {
        auto [part, start] = member(*this, type, i);
        for (auto [offset, size] : scalars(part)) found.push_back({start + offset, size});
    }
    return found;
}

void Module::write(uint32_t constant, char* place) const {
    auto& [op, words] = definitions.at(constant);
    const Type& type = types.at(words[0]);
    Bits bits = op == OpConstantTrue, offset = 0;
    if (op == OpConstantNull) return void(memset(place, 0, type.size));
    if (op == OpConstant) return void(memcpy(place, &words[2], type.size));
    if (op == OpVariable) bits = Bits(variables.at(constant).get());
    if (op == OpSpecConstantOp) {  // a cast of an address, or a number of bytes further on
        write(words[3], reinterpret_cast<char*>(&bits));
        if (words[2] == OpPtrAccessChain) write(words[4], reinterpret_cast<char*>(&offset));
        bits += offset;
    }
    if (!type.count) memcpy(place, &bits, type.size);
    for (size_t i = 0; i < type.count; i++) write(words[2 + i], place + member(*this, type, i).second);
}

}  // namespace lockstep
