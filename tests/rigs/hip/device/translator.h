// Turns a function's LLVM IR into steps. What it does not know becomes a step that ends the process.
#pragma once

#include "operations.h"
#include "program.h"

namespace simulator {

using Registers = std::vector<Register>;  // one for each piece of a value

class Translator {
public:
    explicit Translator(Function& function) : function_(function), program_(function.program) {}
    void translate();

private:
    struct Unknown {};

    // translator.cpp: values and control flow
    Registers value(LLVMValueRef value);
    Registers operand(LLVMValueRef user, int index) { return value(LLVMGetOperand(user, index)); }
    Register number(Word word);
    Registers fresh(size_t count);
    Register emit(Step step);
    Register compute(std::string_view name, unsigned bits, Register a, Register b = 0, Register c = 0);
    Register allocate(Word size, Word alignment);
    void translate_block(LLVMBasicBlockRef block);
    void end_block(LLVMValueRef instruction);
    Edge edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to);
    std::vector<Piece> pieces(LLVMValueRef value) const { return program_.pieces(LLVMTypeOf(value)); }

    template <class T> T* keep(T data) {
        return static_cast<T*>(function_.data.emplace_back(std::make_shared<T>(std::move(data))).get());
    }

    // instructions.cpp
    Registers instruction(LLVMValueRef instruction);
    Registers by_element(std::string_view name, std::vector<LLVMValueRef> operands, LLVMTypeRef type,
                         Word extra = 0);
    Registers compare(LLVMIntPredicate predicate, LLVMValueRef a, LLVMValueRef b, LLVMTypeRef type);
    Registers sum_of_reals(LLVMValueRef sum, bool subtracts);
    Registers reinterpret(LLVMValueRef cast);
    Registers part_of_aggregate(LLVMValueRef instruction, bool inserts);
    Registers part_of_vector(LLVMValueRef instruction, bool inserts);
    Registers atomic(LLVMValueRef instruction);
    Register generic(LLVMValueRef pointer);

    // calls.cpp
    Registers call_function(LLVMValueRef call);
    Registers intrinsic(std::string name, const std::vector<LLVMValueRef>& arguments, LLVMTypeRef type);

    Function& function_;
    const Program& program_;
    std::map<LLVMValueRef, Registers> values_;
    std::map<Word, Register> numbers_;
    std::map<LLVMBasicBlockRef, int> starts_, loop_ends_;
};

}  // namespace simulator
