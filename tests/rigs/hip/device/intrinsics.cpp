// AMD's intrinsics that see other lanes, the workgroup or the launch.
#include "../hsa/signals.h"
#include "launch.h"
#include "operations.h"

namespace simulator {
namespace {

template <auto f> void by_lane(Wave& wave, const Step& step) {
    Word* result = wave[step.result];
    for_each(wave.active, [&](int lane) { result[lane] = f(wave, step, lane) & low_bits(step.result_bits); });
}

template <auto f> void for_all(Wave& wave, const Step& step) {
    Word *result = wave[step.result], value = Word(f(wave, step)) & low_bits(step.result_bits);
    for_each(wave.active, [&](int lane) { result[lane] = value; });
}

Lanes ballot(const Wave& wave, const Word* votes) {
    Lanes found = 0;
    for (Lanes left = wave.active; left; left &= left - 1) {
        if (votes[std::countr_zero(left)]) found |= left & -left;
    }
    return found;
}

Word permute(const Wave& wave, const Step& step, int lane) {
    const unsigned source = wave[step.a][lane] / 4 % wave.group->launch->width;
    return wave.active >> source & 1 ? wave[step.b][source] : 0;
}

void wait_for_grid(Wave& wave, const Step& step) {
    wave.state = Wave::State::at_grid_barrier;
    wave.group->launch->grid_barrier_size = wave[step.a][wave.first_lane()] + 1;
}

}  // namespace

#define WAVE [[maybe_unused]] Wave &wave, [[maybe_unused]] const Step &step
#define BY_LANE(label, ...) \
    if (name == label) return by_lane<[](WAVE, int lane) -> Word { return (__VA_ARGS__); }>;
#define FOR_ALL(label, ...) \
    if (name == label) return for_all<[](WAVE) { return (__VA_ARGS__); }>;
#define ACTION(label, ...) \
    if (name == label) return [](WAVE) { __VA_ARGS__; };

Handler wave_operation(std::string_view name) {
    constexpr uint64_t nanoseconds_per_tick = 10;
    ACTION("trap", wave.state = Wave::State::trapped)
    FOR_ALL("readcyclecounter", now())
    FOR_ALL("readsteadycounter", now() / nanoseconds_per_tick)
    FOR_ALL("read_register", wave.active)  // AMD's library reads no register but exec
    if (!name.starts_with("amdgcn.")) return nullptr;
    name.remove_prefix(7);
    BY_LANE("workitem.id.x", wave.thread_ids[0][lane])
    BY_LANE("workitem.id.y", wave.thread_ids[1][lane])
    BY_LANE("workitem.id.z", wave.thread_ids[2][lane])
    FOR_ALL("workgroup.id.x", wave.group->id[0])
    FOR_ALL("workgroup.id.y", wave.group->id[1])
    FOR_ALL("workgroup.id.z", wave.group->id[2])
    FOR_ALL("dispatch.ptr", &wave.group->launch->dispatch.packet)
    FOR_ALL("implicitarg.ptr", wave.group->launch->hidden_arguments)
    FOR_ALL("wavefrontsize", wave.group->launch->width)
    BY_LANE("mbcnt.lo", wave[step.b][lane] + std::popcount(wave[step.a][lane] & low_bits(lane)))
    BY_LANE("mbcnt.hi", wave[step.b][lane] + std::popcount(wave[step.a][lane] << 32 & low_bits(lane)))
    BY_LANE("ds.bpermute", permute(wave, step, lane))
    FOR_ALL("ballot", ballot(wave, wave[step.a]))
    FOR_ALL("readfirstlane", wave[step.a][wave.first_lane()])
    FOR_ALL("readlane", wave[step.a][wave[step.b][wave.first_lane()] % wave.group->launch->width])
    FOR_ALL("s.memtime", now())
    FOR_ALL("s.memrealtime", now() / nanoseconds_per_tick)
    FOR_ALL("s.sendmsg.rtn", now() / nanoseconds_per_tick)  // the only message that the library sends so
    ACTION("s.sendmsg", interrupt_host())
    ACTION("s.sleep", wave.state = Wave::State::paused)
    ACTION("s.barrier", wave.state = Wave::State::at_barrier)
    ACTION("ds.gws.barrier", wait_for_grid(wave, step))
    return nullptr;
}

}  // namespace simulator
