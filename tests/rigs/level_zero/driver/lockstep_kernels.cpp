// Turns a kernel into steps, with its calls inlined, and runs its blocks.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <iostream>
#include <mutex>
#include <set>
#include <span>
#include <thread>
#include <utility>

#include "faults.h"
#include "lockstep.h"

using namespace spv;

namespace lockstep {
namespace {

using Block = std::span<const Instruction>;  // from its label to its terminator

constexpr size_t THREADS = 4;  // one for each group of a cooperative launch

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

Words targets(Block block) {
    auto& [op, words] = block.back();
    return op == OpBranch ? words : op == OpBranchConditional ? Words{words[1], words[2]} : Words{};
}

// With all of a loop before what follows it, so that the lanes which leave it wait for the others.
std::vector<Block> ordered_blocks(const Instructions& function) {
    std::vector<Block> blocks;
    std::map<uint32_t, size_t> position;
    for (auto at = function.begin(), start = at; at != function.end(); at++) {
        if (at->op == OpLabel) position[(start = at)->operands[0]] = blocks.size();
        if (at->op >= OpBranch && at->op <= OpUnreachable) blocks.emplace_back(start, at + 1);
    }
    std::vector<std::vector<size_t>> sources(blocks.size()), keys(blocks.size());
    for (size_t i = 0; i < blocks.size(); i++) {
        for (uint32_t label : targets(blocks[i])) sources[position.at(label)].push_back(i);
    }
    for (size_t header = 0; header < blocks.size(); header++) {
        std::vector<size_t> pending;
        std::ranges::copy_if(sources[header], back_inserter(pending), [&](size_t i) { return i >= header; });
        keys[header].push_back(header);
        for (std::set<size_t> body{header}; !pending.empty();) {
            const size_t block = pending.back();
            pending.pop_back();
            if (!body.insert(block).second) continue;
            keys[block].push_back(header);
            pending.insert(pending.end(), sources[block].begin(), sources[block].end());
        }
    }
    std::ranges::sort(blocks, {},
                      [&](Block block) -> auto& { return keys[position.at(block[0].operands[0])]; });
    return blocks;
}

// An address that depends on the thread or the block.
struct Memory {
    size_t holder, offset;
};

struct Kernel {
    const Module& module;
    std::vector<Step> steps;
    size_t registers = 0, shared_bytes = 0, private_bytes = 0;
    std::vector<Value> parameters;
    std::vector<std::pair<size_t, Bits>> constants;
    std::vector<Memory> shared, locals;
    std::map<BuiltIn, size_t> built_ins;        // offsets in a thread's memory
    std::map<size_t, std::array<size_t, 2>>
        sums;  // the operand and the result of a group's sum, by the next step
    std::map<uint32_t, Value> globals;

    Kernel(const Module& module, uint32_t function) : module(module) {
        for (auto& [op, words] : module.functions.at(function)) {
            if (op == OpFunctionParameter) parameters.push_back(fresh(words[0]));
        }
        add_function(function, parameters, {});
    }

    Value fresh(uint32_t type) {
        return {std::exchange(registers, registers + module.scalars(type).size()), type};
    }

    size_t reserve(uint32_t id, Value pointer, std::vector<Memory>& places, size_t& used) {
        const size_t alignment = module.alignments.count(id) ? module.alignments.at(id) : 8;
        places.push_back({pointer.first, round_up(used, alignment)});
        used = places.back().offset + module.types.at(module.types.at(pointer.type).parts[0]).size;
        return places.back().offset;
    }

    Value global(uint32_t id) {
        if (globals.count(id)) return globals[id];
        auto& [op, words] = module.definitions.at(id);
        const Value made = globals[id] = fresh(words[0]);
        if (module.built_ins.count(id)) {
            built_ins[module.built_ins.at(id)] = reserve(id, made, locals, private_bytes);
        } else if (op == OpVariable && words[2] == StorageClassWorkgroup) {
            reserve(id, made, shared, shared_bytes);
        } else {
            std::string bytes(module.types.at(made.type).size, 0);
            module.write(id, bytes.data());
            for (size_t i = 0; auto [offset, size] : module.scalars(made.type)) {
                memcpy(&constants.emplace_back(made.first + i++, 0).second, &bytes[offset], size);
            }
        }
        return made;
    }

    void copy(size_t to, Value from) {
        steps.push_back([=, count = module.scalars(from.type).size()](Warp& warp) {
            for (size_t i = 0; i < count; i++)
                warp.each([&](int lane) { warp[to + i][lane] = warp[from.first + i][lane]; });
        });
    }

    Value part(Value whole, std::span<const uint32_t> indices) {
        for (uint32_t index : indices) {
            const Type& type = module.types.at(whole.type);
            const auto member = [&](size_t i) { return type.parts[type.op == OpTypeStruct ? i : 0]; };
            for (size_t i = 0; i < index; i++) whole.first += module.scalars(member(i)).size();
            whole.type = member(index);
        }
        return whole;
    }

    void add_function(uint32_t id, const std::vector<Value>& arguments, Value returned) {
        const Instructions& function = module.functions.at(id);
        std::map<uint32_t, Value> values, incoming;
        std::map<uint32_t, std::vector<std::pair<Value, uint32_t>>> leaving;  // what a block gives to phis
        auto starts =
            std::make_shared<std::unordered_map<uint32_t, size_t>>();  // by label, and 0 for the end
        auto argument = arguments.begin();
        for (auto& [op, words] : function) {
            if (op == OpFunctionParameter) values[words[1]] = *argument++;
            if (op != OpPhi) continue;
            incoming[words[1]] = fresh(words[0]);
            for (size_t i = 2; i < words.size(); i += 2)
                leaving[words[i + 1]].push_back({incoming[words[1]], words[i]});
        }
        const std::function value = [&](uint32_t id) { return values.count(id) ? values[id] : global(id); };
        for (Block block : ordered_blocks(function)) {
            (*starts)[block[0].operands[0]] = steps.size();
            for (const Instruction& instruction : block.subspan(1, block.size() - 2)) {
                auto& [op, words] = instruction;
                const bool has_result = op != OpStore && op != OpCopyMemorySized && op != OpControlBarrier &&
                                        op != OpMemoryBarrier;
                const Value result = has_result ? values[words[1]] = fresh(words[0]) : Value{};
                op == OpPhi ? copy(result.first, incoming[words[1]]) : add(instruction, value, result);
            }
            for (auto [phi, given] : leaving[block[0].operands[0]]) copy(phi.first, value(given));
            auto& [op, words] = block.back();
            if (op == OpReturnValue) copy(returned.first, value(words[0]));
            Words labels = targets(block);
            labels.resize(2);
            const bool chooses = op == OpBranchConditional;
            steps.push_back([=, condition = chooses ? value(words[0]).first : 0](Warp& warp) {
                uint32_t others = 0;
                if (chooses) warp.each([&](int lane) { others |= uint32_t(!warp[condition][lane]) << lane; });
                if (others) warp.jump(starts->at(labels[1]), others);
                warp.jump(starts->at(labels[0]), warp.active);
            });
        }
        (*starts)[0] = steps.size();
    }

    void add(const Instruction& instruction, const std::function<Value(uint32_t)>& value, Value result) {
        auto& [op, words] = instruction;
        if (op == OpVariable) {
            reserve(words[1], result, locals, private_bytes);
        } else if (op == OpFunctionCall) {
            std::vector<Value> arguments;
            for (size_t i = 3; i < words.size(); i++) arguments.push_back(value(words[i]));
            add_function(words[2], arguments, result);
        } else if (op == OpCompositeExtract) {
            copy(result.first, part(value(words[2]), std::span(words).subspan(3)));
        } else if (op == OpCompositeInsert) {
            copy(result.first, value(words[3]));
            copy(part(result, std::span(words).subspan(4)).first, value(words[2]));
        } else if (op == OpCompositeConstruct) {
            for (uint32_t i = 0; i + 2 < words.size(); i++)
                copy(part(result, {&i, 1}).first, value(words[i + 2]));
        } else if (op == OpControlBarrier || op == OpGroupIAdd) {
            if (op == OpControlBarrier && module.definitions.at(words[0]).operands[2] == ScopeSubgroup)
                return;
            steps.push_back([](Warp& warp) { warp.at_barrier = true; });
            if (op == OpGroupIAdd) sums[steps.size()] = {value(words[4]).first, result.first};
        } else {
            steps.push_back(compute(module, instruction, value, result));
        }
    }

    // Until it ends or reaches a barrier.
    void advance(Warp& warp) const {
        for (warp.at_barrier = false; !warp.at_barrier;) {
            if (!warp.active) {
                if (warp.places.empty() || warp.places.begin()->first == steps.size()) return;
                std::tie(warp.next, warp.active) = *warp.places.begin();
                warp.places.erase(warp.places.begin());
            }
            steps[warp.next++](warp);
        }
    }
};

// Runs blocks of a launch, one after another.
class Core {
public:
    Core(const Kernel& kernel, const Launch& launch)
        : kernel(kernel), launch(launch), warps((threads + 31) / 32) {
        size_t shared_bytes = round_up(kernel.shared_bytes, 64),
               own_bytes = round_up(kernel.private_bytes, 64);
        std::vector<Memory> in_shared = kernel.shared, in_own = kernel.locals;
        std::vector<std::pair<size_t, Bits>> constants = kernel.constants;
        for (size_t i = 0; auto& [kind, bytes] : launch.arguments) {
            const auto [holder, type] = kernel.parameters[i++];
            if (kind == Parameter::LOCAL_MEMORY) {
                in_shared.push_back({holder, std::exchange(shared_bytes, shared_bytes + bytes.size())});
            } else if (kind == Parameter::VALUE && kernel.module.types.at(type).op == OpTypePointer) {
                structs.push_back({own_bytes, &bytes});
                in_own.push_back({holder, std::exchange(own_bytes, own_bytes + round_up(bytes.size(), 64))});
            } else {
                memcpy(&constants.emplace_back(holder, 0).second, bytes.data(), bytes.size());
            }
        }
        stride = own_bytes, shared = allocate(shared_bytes), own = allocate(stride * 32 * warps.size());
        for (size_t first = 0; Warp& warp : warps) {
            warp.registers.reset(new Register[kernel.registers]);
            for (auto [holder, bits] : constants) warp[holder].fill(bits);
            for (auto [holder, offset] : in_shared) warp[holder].fill(Bits(shared.get() + offset));
            for (auto [holder, offset] : in_own) {
                for (size_t lane = 0; lane < 32; lane++)
                    warp[holder][lane] = Bits(own.get() + (first + lane) * stride + offset);
            }
            first += 32;
        }
    }

    // False if only part of the block reached a barrier.
    bool run(size_t block) {
        start(block);
        for (size_t round = 1;; round++) {
            for (Warp& warp : warps) kernel.advance(warp);
            if (std::ranges::none_of(warps, &Warp::at_barrier)) return true;
            const auto is_there = [&](Warp& warp) {
                return warp.at_barrier && warp.places.empty() && warp.next == warps[0].next;
            };
            if (!std::ranges::all_of(warps, is_there)) return false;
            if (auto found = kernel.sums.find(warps[0].next); found != kernel.sums.end()) {
                uint32_t sum = 0;
                for (Warp& warp : warps) warp.each([&](int lane) { sum += warp[found->second[0]][lane]; });
                for (Warp& warp : warps) warp[found->second[1]].fill(sum);
            }
            if (round % 1024 == 0) std::this_thread::yield();  // it may be waiting for another block
        }
    }

private:
    using Axes = std::array<size_t, 3>;

    static Axes place(size_t index, Axes sizes) {
        return {index % sizes[0], index / sizes[0] % sizes[1], index / sizes[0] / sizes[1]};
    }

    void start(size_t block) {
        for (Warp& warp : warps) warp.places.clear(), warp.active = warp.next = 0;
        for (size_t thread = 0; thread < threads; thread++) {
            char* memory = own.get() + thread * stride;
            warps[thread / 32].active |= 1u << thread % 32;
            for (auto [offset, bytes] : structs) bytes->copy(memory + offset, bytes->size());
            for (auto [name, offset] : kernel.built_ins) {
                Axes& axes = *reinterpret_cast<Axes*>(memory + offset);
                switch (name) {
                    case BuiltInLocalInvocationId: axes = place(thread, launch.group_size); break;
                    case BuiltInWorkgroupId: axes = place(block, launch.groups); break;
                    case BuiltInWorkgroupSize: axes = launch.group_size; break;
                    case BuiltInNumWorkgroups: axes = launch.groups; break;
                    case BuiltInSubgroupLocalInvocationId: axes[0] = thread % 32; break;
                    default: unknown("built-in variable", name);
                }
            }
        }
    }

    const Kernel& kernel;
    const Launch& launch;
    const size_t threads = launch.group_size[0] * launch.group_size[1] * launch.group_size[2];
    std::vector<Warp> warps;
    std::vector<std::pair<size_t, const std::string*>> structs;  // arguments of which each thread has a copy
    std::shared_ptr<char> shared, own;
    size_t stride;
};

class Interpreter : public Program {
public:
    explicit Interpreter(const Spirv& spirv) : module(spirv.words) { built = true, catch_faults(); }

    size_t static_shared_bytes(const std::string& name) const override { return find(name).shared_bytes; }

    bool run(const Launch& launch) const override {
        const Kernel& kernel = find(launch.kernel);
        const size_t blocks = launch.groups[0] * launch.groups[1] * launch.groups[2];
        std::atomic<size_t> next = 0;
        std::atomic<bool> is_sound = true;
        {
            DeviceThreads marked;
            std::vector<std::jthread> cores;
            while (cores.size() < std::min(blocks, THREADS)) {
                cores.emplace_back([&] {
                    Core core(kernel, launch);
                    for (size_t block; is_sound && (block = next++) < blocks;) {
                        if (!core.run(block)) is_sound = false;
                    }
                });
            }
        }
        if (!is_sound)
            std::cerr << "Warning: only part of a block of " << launch.kernel << " reached a barrier\n";
        return is_sound;
    }

private:
    const Kernel& find(const std::string& name) const {
        std::lock_guard held(lock);
        return kernels.try_emplace(name, module, module.kernels.at(name)).first->second;
    }

    Module module;
    mutable std::map<std::string, Kernel> kernels;
    mutable std::mutex lock;
};

}  // namespace
}  // namespace lockstep

std::unique_ptr<Program> build_in_lockstep(const Spirv& spirv) {
    return std::make_unique<lockstep::Interpreter>(spirv);
}
