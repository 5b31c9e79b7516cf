// Nothing here executes AMD machine code. What runs is the LLVM IR that hiprtc generated the code from:
// optimised, and with AMD's device library linked in.
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#include <map>

#include "../hsa/executables.h"
#include "wave.h"

namespace simulator {

// A value is kept as scalars of at most 64 bits.
struct Piece {
    Word offset;  // in memory
    unsigned bits;
};

class Program {
public:
    // Has variables of its own. A code object whose IR was not filed still loads, and launching one of its
    // kernels says why it cannot run.
    explicit Program(std::string_view code_object);
    Program(const Program&) = delete;
    ~Program();

    void* variable(const std::string& symbol) const;  // null if there is none
    Kernel::Body kernel(const std::string& symbol);

    void translate(Function& function);  // unless that has been done

    std::vector<Piece> pieces(LLVMTypeRef type) const;
    std::vector<Word> constant(LLVMValueRef value) const;
    Word size_of(LLVMTypeRef type) const { return LLVMABISizeOfType(layout_, type); }
    // Of a struct's, array's or vector's element.
    std::pair<LLVMTypeRef, Word> type_and_offset(LLVMTypeRef type, Word index) const;

    // Calls `step` with each index of a getelementptr that is no constant, and its stride. Returns the offset
    // that the others add up to.
    Word walk_indices(LLVMValueRef address, const std::function<void(LLVMValueRef, Word)>& step) const;

private:
    void place_variables();
    void initialise(char* address, LLVMValueRef value) const;
    Word expression(LLVMValueRef value) const;
    hsa_status_t run(Function& kernel, const Dispatch&, const KernelLayout&, void** arguments);

    LLVMContextRef context_ = nullptr;
    LLVMModuleRef module_ = nullptr;
    LLVMTargetDataRef layout_ = nullptr;
    std::mutex mutex_;  // a context is for one thread at a time
    std::deque<Function> functions_;
    std::map<LLVMValueRef, Word> addresses_;
    std::vector<std::unique_ptr<void, void (*)(void*)>> memory_;
    Word shared_bytes_ = 0;  // of all kernels together; dynamic shared memory follows
};

std::string text_of(LLVMValueRef value);
unsigned element_count(LLVMTypeRef type);  // 0 for a scalar
inline unsigned space_of(LLVMValueRef pointer) { return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)); }
LLVMTypeRef attribute_type(LLVMValueRef function, unsigned parameter, std::string_view name);  // or null

}  // namespace simulator
