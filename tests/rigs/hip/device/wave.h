// A wavefront, which runs a function's steps for all of its active lanes at once.
//
// Where lanes part ways, the earliest block that has lanes waiting runs next. Blocks are in the order of
// order.h, so lanes come together again where AMD's code generator makes them, and a lane that spins keeps
// the others of its wavefront from running, as on hardware.
#pragma once

#include <bit>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

struct LLVMOpaqueValue;

namespace simulator {

using Word = uint64_t;  // the bits of any scalar, with zeros above them
using Lanes = uint64_t;
using Register = int;  // one word for each lane; a negative one is a constant
constexpr int most_lanes = 64;

constexpr Word low_bits(unsigned count) { return count >= 64 ? ~Word{0} : (Word{1} << count) - 1; }

struct Wave;
struct Step;
struct Workgroup;
class Program;
using Handler = void (*)(Wave&, const Step&);

struct Step {
    Handler run;
    Register result = 0, a = 0, b = 0, c = 0;
    unsigned bits = 64;  // of the first operand
    unsigned result_bits = 64;
    Word extra = 0;
    const void* data = nullptr;
};

struct Edge {
    int block;
    std::vector<std::pair<Register, Register>> moves;  // to and from, for the block's phi nodes
};

struct Branch {
    std::vector<std::pair<Word, Edge>> cases;
    Edge otherwise;
};

struct Call {
    std::vector<Register> arguments, results;
};

// A function's address, to the code that it runs, is that of this.
struct Function {
    Program& program;
    LLVMOpaqueValue* source;
    std::once_flag translated{};

    std::vector<Step> steps{};
    std::vector<int> blocks{};  // where each starts in `steps`
    std::vector<Word> constants{};
    std::vector<std::shared_ptr<void>> data{};  // what the steps point to
    int registers = 1;                          // the parameters are the first
    Word stack_bytes = 0;
};

struct Frame {
    const Function* function;
    std::vector<Word> registers;
    std::vector<Lanes> waiting;  // by block
    int block;
    Word stack;  // where its private memory starts
    // While it calls another function:
    const Step* call;
    Lanes active, uncalled;
};

struct Wave {
    enum class State { running, paused, at_barrier, at_grid_barrier, ended, trapped };
    static constexpr size_t stack_bytes = (128 << 10) + 64;  // for each lane

    Wave();
    void start(Function& kernel, Lanes lanes);
    void run();  // until it cannot go on, or has had its share of time

    Word* operator[](Register r) const {
        return r < 0 ? const_cast<Word*>(constants) + ~r * most_lanes : registers + r * most_lanes;
    }
    int first_lane() const { return std::countr_zero(active); }

    Workgroup* group;
    Word thread_ids[3][most_lanes];
    char* const stacks;

    State state;
    int patience;  // how many more times it may go round a loop in this turn
    Lanes active;
    const Step* next;
    Word* registers;
    const Word* constants;
    std::deque<Frame> frames;  // those past `depth` are kept for their memory
    size_t depth;
    Frame* frame;
};

template <class Body> [[gnu::always_inline]] inline void for_each(Lanes lanes, Body body) {
    if (lanes & (lanes + 1)) {
        for (; lanes; lanes &= lanes - 1) body(std::countr_zero(lanes));
    } else {
#pragma GCC ivdep
        for (int lane = 0, count = std::countr_one(lanes); lane < count; ++lane) body(lane);
    }
}

// The handler of a step that gives each lane `f(a, b, c, step)`.
template <auto f> void apply(Wave& wave, const Step& original) {
    const Step step = original;
    const Word *a = wave[step.a], *b = wave[step.b], *c = wave[step.c], mask = low_bits(step.result_bits);
    Word* result = wave[step.result];
    for_each(wave.active, [&](int lane) { result[lane] = Word(f(a[lane], b[lane], c[lane], step)) & mask; });
}

// The steps that choose what runs next.
void branch(Wave&, const Step&);          // on a, by a Branch
void repeat(Wave&, const Step&);          // goes back to the block `extra`
void call(Wave&, const Step&);            // the function a, with a Call
void leave_function(Wave&, const Step&);  // with a Call's arguments as the result
void unsimulated(Wave&, const Step&);     // ends the process, with a string

}  // namespace simulator
