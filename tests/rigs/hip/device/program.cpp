#include "program.h"

#include <llvm-c/BitReader.h>

#include <fstream>
#include <sstream>

#include "../filing.h"
#include "launch.h"
#include "operations.h"
#include "translator.h"

namespace simulator {
namespace {

Word aligned(Word size, Word alignment) { return size + -size % alignment; }

// LLVM's C interface gives an integer of more than 64 bits only as text.
std::vector<Word> wide_integer(LLVMValueRef value, const std::vector<Piece>& pieces) {
    const std::string text = text_of(value);
    const bool is_negative = text.find('-') != std::string::npos;
    std::vector<Word> words(pieces.size());
    for (char digit : text.substr(text.find(' ') + 1 + is_negative)) {
        __int128 carry = is_negative ? '0' - digit : digit - '0';
        for (Word& word : words) {
            word = carry += __int128(word) * 10;
            carry >>= 64;
        }
    }
    words.back() &= low_bits(pieces.back().bits);
    return words;
}

}  // namespace

std::string text_of(LLVMValueRef value) {
    return std::unique_ptr<char, void (*)(char*)>(LLVMPrintValueToString(value), LLVMDisposeMessage).get();
}

unsigned element_count(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
        case LLVMStructTypeKind: return LLVMCountStructElementTypes(type);
        case LLVMArrayTypeKind: return LLVMGetArrayLength2(type);
        case LLVMVectorTypeKind: return LLVMGetVectorSize(type);
        default: return 0;
    }
}

LLVMTypeRef attribute_type(LLVMValueRef function, unsigned parameter, std::string_view name) {
    const unsigned kind = LLVMGetEnumAttributeKindForName(name.data(), name.size());
    LLVMAttributeRef attribute = LLVMGetEnumAttributeAtIndex(function, parameter + 1, kind);
    return attribute ? LLVMGetTypeAttributeValue(attribute) : nullptr;
}

Program::Program(std::string_view code_object) {
    const std::string bitcode =
        (std::ostringstream() << std::ifstream(bitcode_path(code_object)).rdbuf()).str();
    if (bitcode.empty()) return;
    context_ = LLVMContextCreate();
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(bitcode.data(), bitcode.size(), "", false);
    if (LLVMParseBitcodeInContext2(context_, buffer, &module_)) give_up("hiprtc's bitcode cannot be read");
    LLVMDisposeMemoryBuffer(buffer);
    layout_ = LLVMGetModuleDataLayout(module_);
    for (LLVMValueRef f = LLVMGetFirstFunction(module_); f; f = LLVMGetNextFunction(f)) {
        addresses_[f] = reinterpret_cast<Word>(&functions_.emplace_back(*this, f));
    }
    place_variables();
}

Program::~Program() {
    if (context_) LLVMContextDispose(context_);
}

void Program::place_variables() {
    std::vector<LLVMValueRef> dynamic, initialised;
    for (LLVMValueRef variable = LLVMGetFirstGlobal(module_); variable;
         variable = LLVMGetNextGlobal(variable)) {
        const Word size = size_of(LLVMGlobalGetValueType(variable));
        const Word alignment = std::max(LLVMGetAlignment(variable), 16u);
        if (space_of(variable) != shared_space) {
            void* start = memory_.emplace_back(std::calloc(size + alignment, 1), std::free).get();
            addresses_[variable] = aligned(reinterpret_cast<Word>(start), alignment);
            if (LLVMGetInitializer(variable)) initialised.push_back(variable);
        } else if (LLVMIsDeclaration(variable)) {
            dynamic.push_back(variable);
        } else {
            shared_bytes_ = (addresses_[variable] = aligned(shared_bytes_, alignment)) + size;
        }
    }
    shared_bytes_ = aligned(shared_bytes_, 1024);
    for (LLVMValueRef variable : dynamic) addresses_[variable] = shared_bytes_;
    for (LLVMValueRef variable : initialised) {
        initialise(reinterpret_cast<char*>(addresses_[variable]), LLVMGetInitializer(variable));
    }
}

void Program::initialise(char* address, LLVMValueRef value) const {
    if (LLVMIsNull(value) || LLVMIsUndef(value)) return;
    const std::vector<Word> words = constant(value);
    const Word* word = words.data();
    for (Piece piece : pieces(LLVMTypeOf(value)))
        std::memcpy(address + piece.offset, word++, (piece.bits + 7) / 8);
}

std::pair<LLVMTypeRef, Word> Program::type_and_offset(LLVMTypeRef type, Word index) const {
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
        return {LLVMStructGetTypeAtIndex(type, index), LLVMOffsetOfElement(layout_, type, index)};
    }
    return {LLVMGetElementType(type), index * size_of(LLVMGetElementType(type))};
}

std::vector<Piece> Program::pieces(LLVMTypeRef type) const {
    std::vector<Piece> found;
    for (unsigned i = 0; i < element_count(type); ++i) {
        const auto [element, offset] = type_and_offset(type, i);
        for (Piece piece : pieces(element)) found.push_back({offset + piece.offset, piece.bits});
    }
    if (element_count(type) || !LLVMTypeIsSized(type)) return found;
    for (Word done = 0, bits = LLVMSizeOfTypeInBits(layout_, type); done < bits; done += 64) {
        found.push_back({done / 8, unsigned(std::min<Word>(bits - done, 64))});
    }
    return found;
}

std::vector<Word> Program::constant(LLVMValueRef value) const {
    LLVMTypeRef type = LLVMTypeOf(value);
    std::vector<Word> words;
    if (LLVMIsNull(value) || LLVMIsUndef(value)) return std::vector<Word>(pieces(type).size());
    if (LLVMIsAGlobalAlias(value)) return constant(LLVMAliasGetAliasee(value));
    if (LLVMIsAGlobalValue(value)) return {addresses_.at(value)};
    if (LLVMIsAConstantExpr(value)) return {expression(value) & low_bits(pieces(type)[0].bits)};
    for (unsigned i = 0; i < element_count(type); ++i) {
        for (Word word : constant(LLVMGetAggregateElement(value, i))) words.push_back(word);
    }
    if (element_count(type)) return words;
    const unsigned bits = LLVMSizeOfTypeInBits(layout_, type);
    if (bits > 64) return wide_integer(value, pieces(type));
    return {LLVMConstIntGetZExtValue(LLVMConstBitCast(value, LLVMIntTypeInContext(context_, bits)))};
}

Word Program::expression(LLVMValueRef value) const {
    const auto operand = [&](int i) { return constant(LLVMGetOperand(value, i))[0]; };
    switch (LLVMGetConstOpcode(value)) {
        case LLVMGetElementPtr: return operand(0) + walk_indices(value, nullptr);
        case LLVMAddrSpaceCast:
            return cast_pointer(operand(0), space_of(LLVMGetOperand(value, 0)), space_of(value));
        case LLVMAdd: return operand(0) + operand(1);
        case LLVMSub: return operand(0) - operand(1);
        case LLVMMul: return operand(0) * operand(1);
        case LLVMXor: return operand(0) ^ operand(1);
        case LLVMTrunc:
        case LLVMBitCast:
        case LLVMPtrToInt:
        case LLVMIntToPtr: return operand(0);
        default: give_up("this constant is not simulated: " + text_of(value));
    }
}

Word Program::walk_indices(LLVMValueRef address, const std::function<void(LLVMValueRef, Word)>& step) const {
    LLVMTypeRef type = LLVMArrayType2(LLVMGetGEPSourceElementType(address), 0);
    Word total = 0;
    for (int i = 1; i < LLVMGetNumOperands(address); ++i) {
        LLVMValueRef index = LLVMGetOperand(address, i);
        const bool is_known = LLVMIsAConstant(index);
        const Word number = is_known ? with_sign(constant(index)[0], pieces(LLVMTypeOf(index))[0].bits) : 1;
        Word offset;
        std::tie(type, offset) = type_and_offset(type, number);
        if (is_known) total += offset;
        else step(index, offset);
    }
    return total;
}

void Program::translate(Function& function) {
    std::call_once(function.translated, [&] {
        std::lock_guard lock(mutex_);
        if (LLVMIsDeclaration(function.source)) give_up("this has no code: " + text_of(function.source));
        Translator{function}.translate();
    });
}

void* Program::variable(const std::string& symbol) const {
    LLVMValueRef found = module_ ? LLVMGetNamedGlobal(module_, symbol.c_str()) : nullptr;
    return found ? reinterpret_cast<void*>(addresses_.at(found)) : nullptr;
}

hsa_status_t Program::run(Function& kernel, const Dispatch& dispatch, const KernelLayout& layout,
                          void** arguments) {
    std::vector<Word> parameters;
    for (unsigned i = 0; i < layout.arguments.size(); ++i) {
        std::lock_guard lock(mutex_);
        if (attribute_type(kernel.source, i, "byref")) {
            parameters.push_back(reinterpret_cast<Word>(arguments[i]));
            continue;
        }
        for (Piece piece : pieces(LLVMTypeOf(LLVMGetParam(kernel.source, i)))) {
            Word word = 0;
            std::memcpy(&word, static_cast<char*>(arguments[i]) + piece.offset, (piece.bits + 7) / 8);
            parameters.push_back(word & low_bits(piece.bits));
        }
    }
    const Word end =
        layout.arguments.empty() ? 0 : layout.arguments.back().offset + layout.arguments.back().size;
    const char* hidden = static_cast<char*>(dispatch.packet.kernarg_address) + aligned(end, 8);
    // A packet has one size for all shared memory.
    const Word dynamic_bytes = dispatch.packet.group_segment_size - layout.static_shared_bytes;
    return Launch{dispatch, kernel, parameters, hidden, shared_bytes_ + dynamic_bytes}.run();
}

Kernel::Body Program::kernel(const std::string& symbol) {
    if (LLVMValueRef found = module_ ? LLVMGetNamedFunction(module_, symbol.c_str()) : nullptr) {
        Function& function = *reinterpret_cast<Function*>(addresses_.at(found));
        return [this, &function](auto&&... launch) { return run(function, launch...); };
    }
    return [symbol](const Dispatch&, const KernelLayout&, void**) -> hsa_status_t {
        give_up(symbol + " has no LLVM IR. Only what hiprtc compiled under this rig can run.");
    };
}

}  // namespace simulator
