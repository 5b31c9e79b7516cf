// Calls: of functions, of intrinsics, and of inline assembly that has no instructions.
#include <algorithm>

#include "translator.h"

namespace simulator {
namespace {

// These only inform the optimiser, or order what a wavefront here does in order anyway.
constexpr std::string_view hints[]{
    "assume",     "lifetime.",           "invariant.",       "experimental.noalias", "dbg.",
    "sideeffect", "amdgcn.wave.barrier", "amdgcn.s.waitcnt", "amdgcn.sched.",        "prefetch",
};

// "llvm.fptosi.sat.i32.f32" gives "fptosi.sat".
std::string bare_name(std::string name) {
    const auto is_type = [](const std::string& part) {
        return part.size() > 1 && std::strchr("ifpv", part[0]) && std::isdigit(part[1]);
    };
    while (is_type(name.substr(name.rfind('.') + 1))) name.resize(name.rfind('.'));
    return name.substr(5);
}

}  // namespace

Registers Translator::call_function(LLVMValueRef at) {
    LLVMValueRef callee = LLVMGetCalledValue(at);
    std::vector<LLVMValueRef> arguments(LLVMGetNumArgOperands(at));
    for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = LLVMGetOperand(at, i);
    size_t length;
    if (LLVMIsAFunction(callee) && LLVMGetIntrinsicID(callee)) {
        return intrinsic(bare_name(LLVMGetValueName2(callee, &length)), arguments, LLVMTypeOf(at));
    }
    Call details{{}, fresh(pieces(at).size())};
    for (LLVMValueRef argument : arguments) {
        for (Register r : value(argument)) details.arguments.push_back(r);
    }
    if (LLVMIsAInlineAsm(callee)) {  // which hides its last operands from the optimiser
        LLVMGetInlineAsmAsmString(callee, &length);
        if (length || details.arguments.size() < details.results.size()) throw Unknown{};
        return {details.arguments.end() - details.results.size(), details.arguments.end()};
    }
    emit({.run = call, .a = value(callee)[0], .data = keep(details)});
    return details.results;
}

Registers Translator::intrinsic(std::string name, const std::vector<LLVMValueRef>& arguments,
                                LLVMTypeRef type) {
    if (std::ranges::any_of(hints, [&](std::string_view hint) { return name.starts_with(hint); }))
        return {number(0)};
    const auto argument = [&](size_t i) {
        return i < arguments.size() && !pieces(arguments[i]).empty() ? value(arguments[i])[0] : 0;
    };
    if (name.starts_with("memset"))
        return {emit({fill_memory, 0, generic(arguments[0]), argument(1), argument(2)})};
    if (name.starts_with("memcpy") || name == "memmove") {
        return {emit({copy_memory, 0, generic(arguments[0]), generic(arguments[1]), argument(2)})};
    }
    if (name == "amdgcn.icmp" || name == "amdgcn.fcmp") {
        LLVMTypeRef bit = LLVMInt1TypeInContext(LLVMGetTypeContext(type));
        const Word predicate = program_.constant(arguments[2])[0];
        const Registers votes = name == "amdgcn.fcmp"
                                    ? by_element("fcmp", {arguments[0], arguments[1]}, bit, predicate)
                                    : compare(LLVMIntPredicate(predicate), arguments[0], arguments[1], bit);
        return {emit({wave_operation("amdgcn.ballot"), 0, votes[0]})};
    }
    if (Handler run = wave_operation(name)) {
        const std::vector<Piece> result = program_.pieces(type);
        if (result.size() > 1) throw Unknown{};
        return {emit({run, 0, argument(0), argument(1), 0, 64, result.empty() ? 64 : result[0].bits})};
    }
    if (arguments.empty() || program_.pieces(type).empty()) throw Unknown{};
    if (name.starts_with("vector.reduce.")) {
        Registers elements;  // a sum or product of reals begins with an argument of its own
        for (LLVMValueRef argument : arguments) {
            for (Register r : value(argument)) elements.push_back(r);
        }
        const unsigned bits = pieces(arguments[0])[0].bits;
        const std::string operation = name.substr(14);
        const Handler run = operation == "fmax"   ? real_operation("maxnum", bits)
                            : operation == "fmin" ? real_operation("minnum", bits)
                            : operation[0] == 'f' ? real_operation(operation, bits)
                                                  : integer_operation(operation);
        Register result = elements[0];
        for (size_t i = 1; i < elements.size(); ++i) result = emit({run, 0, result, elements[i], 0, bits, bits});
        return {result};
    }
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind) return by_element(name, arguments, type);

    const bool is_frexp = name == "frexp";  // and the others are like uadd.with.overflow
    const std::string parts[]{is_frexp ? "amdgcn.frexp.mant" : name.substr(1, 3),
                              is_frexp ? "amdgcn.frexp.exp" : name};
    Registers result;
    for (int i : {0, 1}) {
        for (Register r : by_element(parts[i], arguments, LLVMStructGetTypeAtIndex(type, i)))
            result.push_back(r);
    }
    return result;
}

}  // namespace simulator
