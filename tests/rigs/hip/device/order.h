// The order in which a wavefront visits a function's blocks: each after all that lead to it, with the blocks
// of a loop together and followed by one more place, where lanes wait to go round again.
#pragma once

#include <llvm-c/Core.h>

#include <algorithm>
#include <climits>
#include <map>
#include <vector>

namespace simulator {

struct Place {
    LLVMBasicBlockRef block;
    bool ends_loop;  // the one that starts at `block`
};

// Bourdoncle's weak topological order, which also serves loops that have several entries.
class Order {
public:
    explicit Order(LLVMValueRef function) {
        visit(LLVMGetEntryBasicBlock(function));
        std::ranges::reverse(places);
    }

    std::vector<Place> places;

private:
    // The lowest number on the stack that the block's successors lead to.
    int visit_successors(LLVMBasicBlockRef block) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        int lowest = INT_MAX;
        for (unsigned i = LLVMGetNumSuccessors(end); i--;) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(end, i);
            lowest = std::min(lowest, numbers_[next] ? numbers_[next] : visit(next));
        }
        return lowest;
    }

    int visit(LLVMBasicBlockRef block) {
        stack_.push_back(block);
        const int number = numbers_[block] = ++count_, lowest = visit_successors(block);
        if (lowest < number) return lowest;
        for (; stack_.back() != block; stack_.pop_back()) numbers_[stack_.back()] = 0;
        stack_.pop_back();
        numbers_[block] = INT_MAX;
        if (lowest == number) {
            places.push_back({block, true});
            visit_successors(block);
        }
        places.push_back({block, false});
        return INT_MAX;
    }

    std::map<LLVMBasicBlockRef, int> numbers_;
    std::vector<LLVMBasicBlockRef> stack_;
    int count_ = 0;
};

}  // namespace simulator
