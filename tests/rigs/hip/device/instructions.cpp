// A value that is only a rearrangement of others shares their registers, and takes no step.
#include <algorithm>

#include "translator.h"

namespace simulator {
namespace {

const std::map<LLVMOpcode, std::string_view> plain_operations{
    {LLVMAdd, "add"},       {LLVMSub, "sub"},        {LLVMMul, "mul"},        {LLVMUDiv, "udiv"},
    {LLVMSDiv, "sdiv"},     {LLVMURem, "urem"},      {LLVMSRem, "srem"},      {LLVMShl, "shl"},
    {LLVMLShr, "lshr"},     {LLVMAShr, "ashr"},      {LLVMAnd, "and"},        {LLVMOr, "or"},
    {LLVMXor, "xor"},       {LLVMFNeg, "fneg"},      {LLVMFMul, "fmul"},      {LLVMFDiv, "fdiv"},
    {LLVMFRem, "frem"},     {LLVMTrunc, "trunc"},    {LLVMZExt, "trunc"},     {LLVMSExt, "sext"},
    {LLVMFPExt, "fpcast"},  {LLVMFPTrunc, "fpcast"}, {LLVMFPToUI, "fptoui"},  {LLVMFPToSI, "fptosi"},
    {LLVMUIToFP, "uitofp"}, {LLVMSIToFP, "sitofp"},  {LLVMPtrToInt, "trunc"}, {LLVMIntToPtr, "trunc"},
};

const std::map<LLVMAtomicRMWBinOp, std::string_view> atomic_operations{
    {LLVMAtomicRMWBinOpXchg, "second"}, {LLVMAtomicRMWBinOpAdd, "add"},     {LLVMAtomicRMWBinOpSub, "sub"},
    {LLVMAtomicRMWBinOpAnd, "and"},     {LLVMAtomicRMWBinOpOr, "or"},       {LLVMAtomicRMWBinOpXor, "xor"},
    {LLVMAtomicRMWBinOpMax, "smax"},    {LLVMAtomicRMWBinOpMin, "smin"},    {LLVMAtomicRMWBinOpUMax, "umax"},
    {LLVMAtomicRMWBinOpUMin, "umin"},   {LLVMAtomicRMWBinOpFAdd, "fadd"},   {LLVMAtomicRMWBinOpFSub, "fsub"},
    {LLVMAtomicRMWBinOpFMax, "maxnum"}, {LLVMAtomicRMWBinOpFMin, "minnum"},
};

LLVMTypeRef scalar_of(LLVMTypeRef type) { return element_count(type) ? LLVMGetElementType(type) : type; }

bool is_real(LLVMTypeRef type) {
    const LLVMTypeKind kind = LLVMGetTypeKind(scalar_of(type));
    return kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

bool may_contract(LLVMValueRef instruction) {
    return LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowContract;
}

}  // namespace

Registers Translator::instruction(LLVMValueRef at) {
    LLVMTypeRef type = LLVMTypeOf(at);
    std::vector<LLVMValueRef> operands(LLVMGetNumOperands(at));
    for (size_t i = 0; i < operands.size(); ++i) operands[i] = LLVMGetOperand(at, i);
    Registers result;
    switch (const LLVMOpcode opcode = LLVMGetInstructionOpcode(at)) {
        case LLVMCall: return call_function(at);
        case LLVMFreeze: return operand(at, 0);
        case LLVMBitCast: return reinterpret(at);
        case LLVMICmp: return compare(LLVMGetICmpPredicate(at), operands[0], operands[1], type);
        case LLVMFCmp: return by_element("fcmp", operands, type, LLVMGetFCmpPredicate(at));
        case LLVMFAdd:
        case LLVMFSub: return sum_of_reals(at, opcode == LLVMFSub);
        case LLVMExtractValue:
        case LLVMInsertValue: return part_of_aggregate(at, opcode == LLVMInsertValue);
        case LLVMExtractElement:
        case LLVMInsertElement: return part_of_vector(at, opcode == LLVMInsertElement);
        case LLVMAtomicRMW:
        case LLVMAtomicCmpXchg: return atomic(at);
        case LLVMFence: return {emit({[](Wave&, const Step&) { __sync_synchronize(); }})};
        case LLVMAlloca: {
            if (!LLVMIsAConstant(operands[0])) throw Unknown{};
            const Word size = program_.size_of(LLVMGetAllocatedType(at)) * program_.constant(operands[0])[0];
            return {allocate(size, LLVMGetAlignment(at))};
        }
        case LLVMAddrSpaceCast:
            for (Register pointer : operand(at, 0)) {
                result.push_back(compute("cast pointer", 64, pointer, number(space_of(operands[0])),
                                         number(space_of(at))));
            }
            return result;
        case LLVMGetElementPtr: {
            if (element_count(type)) throw Unknown{};
            const unsigned bits = pieces(at)[0].bits;
            Register address = operand(at, 0)[0];
            const Word offset = program_.walk_indices(at, [&](LLVMValueRef index, Word stride) {
                const unsigned index_bits = pieces(index)[0].bits;
                address = emit(
                    {integer_operation("index"), 0, value(index)[0], address, 0, index_bits, bits, stride});
            });
            return {offset ? compute("add", bits, address, number(offset)) : address};
        }
        case LLVMLoad: {
            const Register address = generic(operands[0]);
            for (Piece piece : pieces(at)) {
                result.push_back(
                    emit({load_operation(piece.bits), 0, address, 0, 0, 64, piece.bits, piece.offset}));
            }
            return result;
        }
        case LLVMStore: {
            const Register address = generic(operands[1]);
            const Registers values = operand(at, 0);
            const Register* value = values.data();
            for (Piece piece : pieces(operands[0])) {
                emit({store_operation(piece.bits), 0, address, *value++, 0, 64, 64, piece.offset});
            }
            return {};
        }
        case LLVMSelect: {
            const Registers conditions = operand(at, 0), chosen = operand(at, 1), others = operand(at, 2);
            for (size_t i = 0; i < chosen.size(); ++i) {
                const Register condition = conditions[i * conditions.size() / chosen.size()];
                result.push_back(compute("select", 64, condition, chosen[i], others[i]));
            }
            return result;
        }
        case LLVMShuffleVector: {
            Registers both = operand(at, 0);
            for (Register r : operand(at, 1)) both.push_back(r);
            for (unsigned i = 0; i < LLVMGetNumMaskElements(at); ++i) {
                result.push_back(both[std::max(LLVMGetMaskValue(at, i), 0)]);
            }
            return result;
        }
        case LLVMZExt:
            if (pieces(at).size() == pieces(operands[0]).size()) return operand(at, 0);
            [[fallthrough]];
        default:
            if (!plain_operations.contains(opcode)) throw Unknown{};
            return by_element(plain_operations.at(opcode), operands, type);
    }
}

Registers Translator::by_element(std::string_view name, std::vector<LLVMValueRef> operands, LLVMTypeRef type,
                                 Word extra) {
    const auto width = [&](LLVMTypeRef type) {
        const std::vector<Piece> pieces = program_.pieces(scalar_of(type));
        return unsigned(8 * pieces.back().offset + pieces.back().bits);
    };
    LLVMTypeRef first = LLVMTypeOf(operands[0]);
    Step step{nullptr, 0, 0, 0, 0, width(first), width(type), extra};
    if (std::max(step.bits, step.result_bits) > 64) {
        if (std::max(step.bits, step.result_bits) > 128 || element_count(type)) throw Unknown{};
        const auto side_by_side = [&](LLVMValueRef operand) {
            const Registers halves = value(operand);
            const Register low = compute("trunc", 64, halves[0]);
            compute("trunc", 64, halves.size() > 1 ? halves[1] : number(0));
            return low;
        };
        step.run = wide_operation(name);
        step.a = side_by_side(operands.front());
        step.b = side_by_side(operands.back());
        const Register low = emit(step), high = fresh(1)[0];
        return step.result_bits > 64 ? Registers{low, high} : Registers{low};
    }
    if (is_real(first) || is_real(type)) step.run = real_operation(name, step.bits);
    if (!step.run) step.run = integer_operation(name);
    Registers result;
    for (unsigned i = 0; i < std::max(element_count(type), 1u); ++i) {
        Register* slots[]{&step.a, &step.b, &step.c};
        for (size_t k = 0; k < std::min<size_t>(operands.size(), 3); ++k) {
            const Registers elements = value(operands[k]);
            *slots[k] = elements[i % elements.size()];
        }
        result.push_back(emit(step));
    }
    return result;
}

Registers Translator::compare(LLVMIntPredicate predicate, LLVMValueRef a, LLVMValueRef b, LLVMTypeRef type) {
    constexpr const char* names[]{"eq", "ne", "ult", "ule", "ult", "ule", "slt", "sle", "slt", "sle"};
    const int index = predicate - LLVMIntEQ;
    if (index & 2) std::swap(a, b);  // one of the four kinds of "greater"
    return by_element(names[index], {a, b}, type);
}

// The code generator fuses a product with the sum that is its only use.
Registers Translator::sum_of_reals(LLVMValueRef sum, bool subtracts) {
    LLVMTypeRef type = LLVMTypeOf(sum);
    LLVMValueRef terms[]{LLVMGetOperand(sum, 0), LLVMGetOperand(sum, 1)};
    for (int side : {0, 1}) {
        LLVMValueRef product = terms[side];
        if (!LLVMIsAInstruction(product) || LLVMGetInstructionOpcode(product) != LLVMFMul) continue;
        if (!may_contract(sum) || !may_contract(product) || LLVMGetNextUse(LLVMGetFirstUse(product)))
            continue;
        if (LLVMGetInstructionParent(product) != LLVMGetInstructionParent(sum)) continue;
        Registers a = operand(product, 0), b = operand(product, 1), c = value(terms[1 - side]), result;
        const unsigned bits = pieces(sum)[0].bits;
        for (size_t i = 0; i < a.size(); ++i) {
            Register& second = side ? a[i] : c[i];
            if (subtracts) second = compute("fneg", bits, second);
            result.push_back(emit({real_operation("fma", bits), 0, a[i], b[i], c[i], bits, bits}));
        }
        return result;
    }
    return by_element(subtracts ? "fsub" : "fadd", {terms[0], terms[1]}, type);
}

Registers Translator::reinterpret(LLVMValueRef cast) {
    const Registers sources = operand(cast, 0);
    const std::vector<Piece> from = pieces(LLVMGetOperand(cast, 0));
    Registers result;
    size_t source = 0;
    unsigned used = 0;  // of that source's bits
    for (Piece piece : pieces(cast)) {
        Register word = 0;
        for (unsigned filled = 0; filled < piece.bits;) {
            const unsigned count = std::min(piece.bits - filled, from[source].bits - used);
            Register part = sources[source];
            if (count < from[source].bits)
                part = emit({integer_operation("lshr"), 0, part, number(used), 0, 64, count});
            word = filled ? compute("or", 64, word, compute("shl", 64, part, number(filled))) : part;
            filled += count;
            if ((used += count) == from[source].bits) ++source, used = 0;
        }
        result.push_back(word);
    }
    return result;
}

Registers Translator::part_of_aggregate(LLVMValueRef at, bool inserts) {
    Registers whole = operand(at, 0);
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(at, 0));
    auto start = whole.begin();
    for (unsigned level = 0; level < LLVMGetNumIndices(at); ++level) {
        const unsigned index = LLVMGetIndices(at)[level];
        for (unsigned i = 0; i < index; ++i)
            start += program_.pieces(program_.type_and_offset(type, i).first).size();
        type = program_.type_and_offset(type, index).first;
    }
    if (!inserts) return {start, start + pieces(at).size()};
    std::ranges::copy(operand(at, 1), start);
    return whole;
}

Registers Translator::part_of_vector(LLVMValueRef at, bool inserts) {
    Registers vector = operand(at, 0);
    LLVMValueRef index = LLVMGetOperand(at, inserts ? 2 : 1);
    Register element = inserts ? operand(at, 1)[0] : vector[0];
    for (size_t i = 0; i < vector.size(); ++i) {
        Register &to = inserts ? vector[i] : element, from = inserts ? element : vector[i];
        if (!LLVMIsAConstant(index))
            to = compute("select", 64, compute("eq", 64, value(index)[0], number(i)), from, to);
        else if (program_.constant(index)[0] == i) to = from;
    }
    return inserts ? vector : Registers{element};
}

Registers Translator::atomic(LLVMValueRef at) {
    const Register address = generic(LLVMGetOperand(at, 0)), given = operand(at, 1)[0];
    const unsigned bits = pieces(at)[0].bits;
    if (pieces(LLVMGetOperand(at, 1)).size() > 1) throw Unknown{};
    if (LLVMIsAAtomicCmpXchgInst(at)) {
        const Register found = emit({compare_and_swap, 0, address, given, operand(at, 2)[0], bits});
        return {found, compute("eq", bits, found, given)};
    }
    const auto name = atomic_operations.find(LLVMGetAtomicRMWBinOp(at));
    if (name == atomic_operations.end()) throw Unknown{};
    Handler change = integer_operation(name->second);
    if (!change) change = real_operation(name->second, bits);
    return {emit(
        {update_atomically, 0, address, given, fresh(1)[0], bits, bits, 0, reinterpret_cast<void*>(change)})};
}

Register Translator::generic(LLVMValueRef pointer) {
    const Word bits = aperture(space_of(pointer));
    return bits ? compute("or", 64, value(pointer)[0], number(bits)) : value(pointer)[0];
}

}  // namespace simulator
