#include "translator.h"

#include "order.h"

// From LLVM 22 on, which has this function, a switch's values are not among its operands.
extern "C" __attribute__((weak)) LLVMValueRef LLVMGetSwitchCaseValue(LLVMValueRef, unsigned);

namespace simulator {

static LLVMValueRef case_value(LLVMValueRef end, unsigned successor) {
    return LLVMGetSwitchCaseValue ? LLVMGetSwitchCaseValue(end, successor) : LLVMGetOperand(end, 2 * successor);
}

void Translator::translate() {
    LLVMValueRef source = function_.source;
    function_.registers = 0;
    for (LLVMValueRef p = LLVMGetFirstParam(source); p; p = LLVMGetNextParam(p))
        values_[p] = fresh(pieces(p).size());
    fresh(1);  // so that register 0, which stands for no operand, exists
    for (unsigned i = 0; i < LLVMCountParams(source); ++i) {
        if (LLVMTypeRef type = attribute_type(source, i, "byval")) {
            LLVMValueRef parameter = LLVMGetParam(source, i);
            const Register original = generic(parameter);
            values_[parameter] = {allocate(program_.size_of(type), 16)};
            emit({copy_memory, 0, generic(parameter), original, number(program_.size_of(type))});
        }
    }

    const std::vector<Place> places = Order(source).places;
    for (size_t i = 0; i < places.size(); ++i)
        (places[i].ends_loop ? loop_ends_ : starts_)[places[i].block] = i;
    for (const Place& place : places) {
        function_.blocks.push_back(function_.steps.size());
        if (place.ends_loop) {
            function_.steps.push_back({.run = repeat, .extra = Word(starts_[place.block])});
        } else {
            translate_block(place.block);
            end_block(LLVMGetBasicBlockTerminator(place.block));
        }
    }
}

void Translator::translate_block(LLVMBasicBlockRef block) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at != end; at = LLVMGetNextInstruction(at)) {
        if (LLVMIsAPHINode(at)) continue;
        try {
            values_[at] = instruction(at);
        } catch (Unknown) {
            function_.steps.push_back({.run = unsimulated, .data = keep(text_of(at))});
        }
    }
}

void Translator::end_block(LLVMValueRef end) {
    if (LLVMGetNumSuccessors(end) == 0) {
        const Call result{LLVMGetNumOperands(end) ? operand(end, 0) : Registers{}};
        function_.steps.push_back({.run = leave_function, .data = keep(result)});
        return;
    }
    const auto to = [&](unsigned i) { return edge(LLVMGetInstructionParent(end), LLVMGetSuccessor(end, i)); };
    Branch choices{{}, to(0)};
    for (unsigned i = 1; i < LLVMGetNumSuccessors(end); ++i) {
        const Word value = LLVMIsASwitchInst(end) ? program_.constant(case_value(end, i))[0] : 0;
        choices.cases.emplace_back(value, to(i));
    }
    // The branch reads its condition again after the moves of an earlier case, but only for the other lanes.
    const Register condition = choices.cases.empty() ? 0 : operand(end, 0)[0];
    function_.steps.push_back({.run = branch, .a = condition, .data = keep(choices)});
}

Edge Translator::edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
    Edge edge{starts_[to] > starts_[from] ? starts_[to] : loop_ends_.at(to)};
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        unsigned i = 0;
        while (LLVMGetIncomingBlock(phi, i) != from) ++i;
        const Registers targets = value(phi), sources = value(LLVMGetIncomingValue(phi, i));
        for (size_t piece = 0; piece < targets.size(); ++piece)
            edge.moves.emplace_back(targets[piece], sources[piece]);
    }
    // The moves happen as one, so a source that an earlier move changes is saved first.
    decltype(edge.moves) saves;
    for (auto move = edge.moves.begin(); move != edge.moves.end(); ++move) {
        if (std::any_of(edge.moves.begin(), move,
                        [&](auto earlier) { return earlier.first == move->second; })) {
            move->second = saves.emplace_back(fresh(1)[0], move->second).first;
        }
    }
    edge.moves.insert(edge.moves.begin(), saves.begin(), saves.end());
    return edge;
}

Registers Translator::value(LLVMValueRef value) {
    if (auto found = values_.find(value); found != values_.end()) return found->second;
    if (!LLVMIsAConstant(value)) return values_[value] = fresh(pieces(value).size());
    Registers registers;
    for (Word word : program_.constant(value)) registers.push_back(number(word));
    return values_[value] = registers;
}

Register Translator::number(Word word) {
    const auto [found, is_new] = numbers_.emplace(word, ~Register(numbers_.size()));
    if (is_new) function_.constants.insert(function_.constants.end(), most_lanes, word);
    return found->second;
}

Registers Translator::fresh(size_t count) {
    Registers registers(count);
    for (Register& r : registers) r = function_.registers++;
    return registers;
}

Register Translator::emit(Step step) {
    if (!step.run) throw Unknown{};
    step.result = function_.registers++;
    function_.steps.push_back(step);
    return step.result;
}

Register Translator::compute(std::string_view name, unsigned bits, Register a, Register b, Register c) {
    return emit({integer_operation(name), 0, a, b, c, bits, bits});
}

Register Translator::allocate(Word size, Word alignment) {
    const Word start = function_.stack_bytes + -function_.stack_bytes % alignment;
    function_.stack_bytes = start + size;
    return emit({.run = stack_address, .extra = start});
}

}  // namespace simulator
