#include "launch.h"

#include <signal.h>

#include <algorithm>
#include <list>
#include <thread>

#include "../hsa/faults.h"

namespace simulator {
namespace {

using State = Wave::State;

constexpr size_t resident_groups = 8;  // for each thread, when they wait for each other

// Wavefronts are slow to make, and so are kept.
std::mutex spare_mutex;
auto& spare_waves = *new std::vector<Wave*>;

Wave* take_wave() {
    std::lock_guard lock(spare_mutex);
    if (spare_waves.empty()) return new Wave;
    Wave* wave = spare_waves.back();
    spare_waves.pop_back();
    return wave;
}

[[gnu::tls_model("initial-exec")]] thread_local const Agent* running_on;
struct sigaction earlier_actions[NSIG];

void on_bad_address(int signal) {
    if (running_on) memory_fault(*running_on, "a kernel made an illegal memory access");
    sigaction(signal, &earlier_actions[signal], nullptr);  // and the access happens again
}

void catch_bad_addresses() {
    struct sigaction action{};
    action.sa_handler = on_bad_address;
    for (int signal : {SIGSEGV, SIGBUS}) sigaction(signal, &action, &earlier_actions[signal]);
}

// One thread's share of a launch. Its workgroups, and their wavefronts, take turns.
class Runner {
public:
    explicit Runner(Launch& launch) : launch_(launch) {}

    ~Runner() {
        std::lock_guard lock(spare_mutex);
        idle_.splice(idle_.end(), groups_);
        for (Workgroup& group : idle_)
            spare_waves.insert(spare_waves.end(), group.waves.begin(), group.waves.end());
    }

    void run() {
        running_on = &launch_.dispatch.agent;
        while (launch_.dispatch.cooperative && admit()) continue;
        for (unsigned slow_rounds = 0; !launch_.has_trapped && (!groups_.empty() || admit());) {
            bool has_paused = false;
            for (auto next = groups_.begin(); next != groups_.end();) {
                const auto group = next++;
                has_paused |= give_turn(*group);
                if (count(*group, State::ended) == group->waves.size())
                    idle_.splice(idle_.end(), groups_, group);
            }
            open_grid_barrier();
            if (has_paused && ++slow_rounds % 64 == 0) {  // it may be waiting for a later group, or the host
                if (groups_.size() < resident_groups) admit();
                std::this_thread::yield();
            }
        }
        running_on = nullptr;
    }

    uint64_t group_count() const { return uint64_t{grid_[0]} * grid_[1] * grid_[2]; }

    const hsa_kernel_dispatch_packet_t& packet() const { return launch_.dispatch.packet; }
    unsigned threads() const { return block_[0] * block_[1] * block_[2]; }

private:
    static size_t count(const Workgroup& group, State state) {
        return std::ranges::count(group.waves, state, &Wave::state);
    }

    static void release(Workgroup& group, State state) {
        for (Wave* wave : group.waves) {
            if (wave->state == state) wave->state = State::paused;
        }
    }

    // Returns whether a wavefront has used up its time. One that has ended counts as at the barrier.
    bool give_turn(Workgroup& group) {
        for (Wave* wave : group.waves) {
            if (wave->state == State::paused) wave->run();
            if (wave->state == State::trapped) launch_.has_trapped = true;
        }
        if (count(group, State::at_barrier) + count(group, State::ended) < group.waves.size()) return true;
        release(group, State::at_barrier);
        return false;
    }

    void open_grid_barrier() {
        size_t arrived = 0;
        for (const Workgroup& group : groups_) arrived += count(group, State::at_grid_barrier);
        if (!arrived || arrived < launch_.grid_barrier_size) return;
        for (Workgroup& group : groups_) release(group, State::at_grid_barrier);
    }

    Lanes lanes_from(unsigned thread) const { return low_bits(std::min(threads() - thread, launch_.width)); }

    void make_group() {
        Workgroup& group = idle_.emplace_back(&launch_);
        group.shared_bytes = launch_.shared_bytes;
        group.shared.resize(group.shared_bytes + 256, 0x5a);
        for (unsigned first = 0; first < threads(); first += launch_.width) {
            Wave& wave = *group.waves.emplace_back(take_wave());
            wave.group = &group;
            for_each(lanes_from(first), [&](int lane) {
                const unsigned thread = first + lane;
                wave.thread_ids[0][lane] = thread % block_[0];
                wave.thread_ids[1][lane] = thread / block_[0] % block_[1];
                wave.thread_ids[2][lane] = thread / block_[0] / block_[1];
            });
            wave.start(launch_.kernel, 0);
            Register r = 0;  // no step changes a parameter, so they serve every later workgroup too
            for (Word parameter : launch_.parameters) std::fill_n(wave[r++], most_lanes, parameter);
        }
    }

    bool admit() {
        const uint64_t index = launch_.started++;
        if (index >= group_count()) return false;
        if (idle_.empty()) make_group();
        groups_.splice(groups_.end(), idle_, idle_.begin());
        Workgroup& group = groups_.back();
        group.id[0] = index % grid_[0];
        group.id[1] = index / grid_[0] % grid_[1];
        group.id[2] = index / grid_[0] / grid_[1];
        for (size_t i = 0; i < group.waves.size(); ++i) {
            group.waves[i]->start(launch_.kernel, lanes_from(i * launch_.width));
        }
        return true;
    }

    Launch& launch_;
    // A packet counts threads where a launch counts blocks.
    const uint32_t block_[3]{packet().workgroup_size_x, packet().workgroup_size_y, packet().workgroup_size_z};
    const uint32_t grid_[3]{packet().grid_size_x / block_[0], packet().grid_size_y / block_[1],
                            packet().grid_size_z / block_[2]};
    std::list<Workgroup> groups_, idle_;
};

}  // namespace

hsa_status_t Launch::run() {
    static std::once_flag once;
    std::call_once(once, catch_bad_addresses);
    static const unsigned cores = std::thread::hardware_concurrency();
    {
        Runner runner(*this);
        const uint64_t worthwhile = dispatch.cooperative ? 1 : runner.group_count() * runner.threads() >> 14;
        std::vector<std::jthread> helpers;
        while (helpers.size() + 1 < std::min<uint64_t>(cores, worthwhile)) {
            helpers.emplace_back([this] { Runner(*this).run(); });
        }
        runner.run();
    }
    return has_trapped ? HSA_STATUS_ERROR_EXCEPTION : ok;
}

}  // namespace simulator
