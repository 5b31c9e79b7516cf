#include "wave.h"

#include <sys/mman.h>

#include <utility>

#include "../hsa/common.h"
#include "program.h"

namespace simulator {
namespace {

void copy(Lanes lanes, Word* to, const Word* from) {
    for_each(lanes, [=](int lane) { to[lane] = from[lane]; });
}

void use_frame(Wave& wave, size_t depth) {
    wave.depth = depth;
    wave.frame = &wave.frames[depth];
    wave.registers = wave.frame->registers.data();
    wave.constants = wave.frame->function->constants.data();
}

void enter(Wave& wave, size_t depth, Function& function, Word stack, Lanes lanes) {
    function.program.translate(function);
    if (stack + function.stack_bytes > Wave::stack_bytes) give_up("a thread's stack has overflowed");
    if (depth == wave.frames.size()) wave.frames.emplace_back();
    Frame& frame = wave.frames[depth];
    frame.function = &function;
    frame.registers.resize(std::max<size_t>(frame.registers.size(), function.registers * most_lanes));
    frame.waiting.assign(function.blocks.size(), 0);
    frame.block = frame.uncalled = 0;
    frame.stack = stack;
    use_frame(wave, depth);
    wave.active = lanes;
    wave.next = function.steps.data();
}

// Goes to the first block from `block` on that has lanes waiting, or else back to the caller.
void go_on(Wave& wave, size_t block) {
    Frame& frame = *wave.frame;
    while (block < frame.waiting.size() && !frame.waiting[block]) ++block;
    if (block < frame.waiting.size()) {
        frame.block = block;
        wave.active = std::exchange(frame.waiting[block], 0);
        wave.next = &frame.function->steps[frame.function->blocks[block]];
    } else if (wave.depth == 0) {
        wave.state = Wave::State::ended;
    } else {
        use_frame(wave, wave.depth - 1);
        wave.active = wave.frame->active;
        wave.next = wave.frame->call + (wave.frame->uncalled ? 0 : 1);
    }
}

void follow(Wave& wave, const Edge& edge, Lanes lanes) {
    if (!lanes) return;
    for (auto [to, from] : edge.moves) copy(lanes, wave[to], wave[from]);
    wave.frame->waiting[edge.block] |= lanes;
}

Lanes lanes_with(const Word* words, Word value, Lanes among) {
    Lanes found = 0;
    for (Word lane = 0, end = std::bit_width(among); lane < end; ++lane) {
        found |= Lanes(words[lane] == value) << lane;
    }
    return found & among;
}

char* reserve(size_t size) {
    void* start =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) give_up("there is no memory for a wavefront's stacks");
    madvise(start, size, MADV_NOHUGEPAGE);
    return static_cast<char*>(start);
}

}  // namespace

Wave::Wave() : stacks(reserve(most_lanes * stack_bytes)) {}

void Wave::start(Function& kernel, Lanes lanes) {
    enter(*this, 0, kernel, 0, lanes);
    state = State::paused;
}

void Wave::run() {
    patience = 256;
    for (state = State::running; state == State::running;) {
        const Step& step = *next++;
        step.run(*this, step);
    }
}

void branch(Wave& wave, const Step& step) {
    const auto& choices = *static_cast<const Branch*>(step.data);
    Lanes others = wave.active;
    for (const auto& [value, edge] : choices.cases) {
        const Lanes lanes = lanes_with(wave[step.a], value, others);
        follow(wave, edge, lanes);
        others &= ~lanes;
    }
    follow(wave, choices.otherwise, others);
    go_on(wave, wave.frame->block + 1);
}

void repeat(Wave& wave, const Step& step) {
    wave.frame->waiting[step.extra] |= wave.active;
    go_on(wave, step.extra);
    if (--wave.patience == 0) wave.state = Wave::State::paused;
}

// Lanes that hold different pointers call one function after another.
void call(Wave& wave, const Step& step) {
    Frame& caller = *wave.frame;
    const Lanes left = caller.uncalled ? caller.uncalled : wave.active;
    const Word target = wave[step.a][std::countr_zero(left)];
    const Lanes lanes = lanes_with(wave[step.a], target, left);
    caller.call = &step;
    caller.active = wave.active;
    caller.uncalled = left & ~lanes;

    std::vector<const Word*> arguments;
    for (Register argument : static_cast<const Call*>(step.data)->arguments)
        arguments.push_back(wave[argument]);
    const Word stack = caller.stack + caller.function->stack_bytes;
    enter(wave, wave.depth + 1, *reinterpret_cast<Function*>(target), stack + 256 - stack % 256, lanes);
    for (size_t i = 0; i < arguments.size(); ++i) copy(lanes, wave[i], arguments[i]);
}

void leave_function(Wave& wave, const Step& step) {
    const auto& values = static_cast<const Call*>(step.data)->arguments;
    for (size_t i = 0; i < values.size(); ++i) {
        Frame& caller = wave.frames[wave.depth - 1];
        const Register result = static_cast<const Call*>(caller.call->data)->results[i];
        copy(wave.active, &caller.registers[result * most_lanes], wave[values[i]]);
    }
    go_on(wave, wave.frame->block + 1);
}

void unsimulated(Wave&, const Step& step) {
    give_up("this is not simulated: " + *static_cast<const std::string*>(step.data));
}

}  // namespace simulator
