// Finds all the accesses that a piece of some blocks (affine.h) will make, by following its kernel's outline
// (../outline.h) once.
//
// A branch on which the threads differ is followed both ways. Where a way cannot be followed, as at a call
// that is no plain hook, the threads that take it make a veto: their blocks must run thread by thread.
#pragma once

#include "lanes.h"
#include "sweeps.h"
#include "turns.h"

namespace gpuabstract::checks {

// Bytes of the stack that a hook is called for.
struct OwnBytes : Range {
    Step::Operation hook;
    u64 place;
};

// A call of a kernel, as check_batch gets it.
struct Call {
    const Step* outline;
    const Registers* registers;
    u64 stack_pointer;
    Range stack;  // all that is the threads' own
    Cursor* cursor;
    MayRead may_read;
};

// What a piece does.
struct Itinerary {
    Piece piece;
    std::vector<Sweep> sweeps;  // in order
    std::vector<u32> vetoes;    // truths
    Terms terms;
};

// For all the threads of a rectangle of blocks.
struct Plan {
    u32 first[3];  // the block's index
    u32 blocks, rows;
    std::vector<Itinerary> itineraries;
};

class Survey : public Calculator {
public:
    Sweeps sweeps;
    std::vector<OwnBytes> locals, local_accesses;  // the second only once there are any of the first
    std::vector<u32> vetoes;
    bool ignores_limits;  // of subscripts (../subscripts.h)
    bool spans_rows;      // of blocks
    u32 cost;             // in steps, since it was cleared
    u32 waste;            // the part of that for pieces whose few threads would have been quicker one by one

    // For some of the piece's threads at least. The rest are added to the offcuts.
    // Terms take time, and most kernels need none. Skipping a loop forgets its results, which few need.
    bool run(const Call& call) {
        call_ = &call;
        // A long loop is worth following for many threads, since that is done only once for them all.
        const double threads = piece.all_threads();
        const u32 first = cost, term_count = std::clamp(threads / 4, 512., 8192.);
        last_cost_ = first + std::min<double>(threads * 4096, most_cost), saving_ = 0;
        const bool is_done = attempt(0, true) || (lacks_terms_ && attempt(term_count, true)) ||
                             (lacks_terms_ && has_skipped_ && attempt(term_count, false));
        if (piece.all_threads() < fewest_threads) waste += cost - first - std::min(cost - first, saving_);
        return is_done && waste < most_waste;
    }

private:
    static constexpr u32 fewest_threads = 16, most_waste = 1 << 13, most_cost = 8'000'000;
    static constexpr u32 fork_cost = 64, most_forks = 512;
    static constexpr int fewest_turns = 3;  // that are worth skipping

    // To an array, at an affine address.
    struct Store {
        Affine address;
        u64 size;
        Value value, members;
    };

    struct Loop {
        const Step* end;  // its jump back
        u32 turns, next_try;
        Path before;  // at the end of the turn before that one
    };

    Range cursor() const { return {u64(call_->cursor), __builtin_offsetof(Cursor, forecasts)}; }

    bool attempt(u32 term_count, bool may_skip) {
        lacks_terms_ = has_skipped_ = is_uneven_[0] = is_uneven_[1] = false;
        most_terms = term_count, forks_ = 0, free_axis_ = may_skip ? along_turns : axis_count;
        terms.resize(1), paths_.resize(1);
        sweeps.clear(), vetoes.clear(), locals.clear(), local_accesses.clear(), stores_.clear();
        loops_.clear(), peeks_.clear();
        begin(paths_[0]);
        return follow(nullptr);
    }

    // To the kernel's end, or else until all threads are at the end of a loop's turn.
    bool follow(const Step* loop_end) {
        for (; cost < last_cost_ + saving_; ++cost) {
            const u64 index = paths_.size() == 1 ? 0 : hindmost();
            Path& path = paths_[index];
            const Step& step = *path.next++;
            if (loop_end && (&step >= loop_end || &step < call_->outline + loop_end->number))
                return &step == loop_end && paths_.size() == 1;
            if (step.operation == Step::finish) return true;
            if (step.operation == Step::jump ? jump(path, step) : take(path, step)) continue;
            if (paths_.size() == 1 || !veto(path.members)) return lacks_terms_ |= paths_.size() > 1, false;
            paths_.erase(paths_.begin() + index);
        }
        return false;
    }

    // For the only path, which has just jumped back.
    void end_turn(const Step& end) {
        const Step* start = paths_[0].next;
        while (!loops_.empty() && loops_.back().end != &end &&
               (loops_.back().end < &end || call_->outline + loops_.back().end->number > start))
            loops_.pop_back();
        if (loops_.empty() || loops_.back().end != &end) loops_.push_back({&end, 0, 2});
        Loop& loop = loops_.back();
        if (++loop.turns + 1 == loop.next_try) loop.before = paths_[0];
        if (loop.turns < loop.next_try) return;
        const Path guess = guess_turns(loop.before, paths_[0], free_axis_);
        std::vector<Loop> outer = std::exchange(loops_, {});
        const bool is_skipped = skip_turns(guess, end);
        loops_ = std::move(outer);
        loops_.back().next_try += is_skipped ? 2 : 3 * loops_.back().next_try;
    }

    // If it fails, the survey goes on from where it was.
    bool skip_turns(Path guess, const Step& end) {
        const Path start = paths_[0];
        const int axis = free_axis_++;
        const u32 term_count = std::exchange(most_terms, 0);  // a term has no turns
        const u64 outer_start = std::exchange(sweeps.loop_start, sweeps.all.size()),
                  first_peek = peeks_.size();
        const bool lacked_terms = lacks_terms_;
        const auto follow_guess = [&] {
            sweeps.all.resize(sweeps.loop_start), peeks_.resize(first_peek), loops_.clear();
            paths_.assign(1, guess);
            return follow(&end) && most_turns[axis] >= fewest_turns;
        };
        // The first pass is for one turn, and tells how many there may be. Values that are only data may then
        // wrap and be forgotten, and do not cut the turns short.
        most_turns[axis] = INT_MAX / 2;
        bool is_confirmed = false;
        for (int pass = 0; pass < 4 && !is_confirmed && follow_guess(); ++pass) {
            is_confirmed = confirm_guess(guess, paths_[0], axis) && pass;
            piece.counts[axis] = most_turns[axis];
            fit_guess(guess, piece, axis);
        }
        const auto is_changed = [&](Range peek) { return sweeps.writes_to(piece, peek); };
        is_confirmed = is_confirmed && std::none_of(peeks_.begin() + first_peek, peeks_.end(), is_changed);
        const int count = std::exchange(piece.counts[axis], 1);
        const auto found = is_confirmed ? sweeps.take_loop(axis, count) : std::nullopt;
        sweeps.all.resize(std::exchange(sweeps.loop_start, outer_start));
        free_axis_ = axis, most_terms = term_count, lacks_terms_ = lacked_terms;
        if (!found) return paths_.assign(1, start), peeks_.resize(first_peek), false;
        for (const Sweep& sweep : *found) {
            sweeps.merge(sweep);
            if (!sweep.is_write || !most_terms) continue;
            Affine lowest = sweep.address;
            lowest.base += sweep.reach().low;
            stores_.push_back({lowest, u64(sweep.reach().size()), {}, Value::constant(1)});
        }
        settle_on_turn(paths_[0], axis, count - 1);
        paths_[0].next = start.next;
        saving_ = std::min(saving_ + count / 4, most_cost);
        return has_skipped_ = true;
    }

    // Fails if that would be for every block, or if it is not known for which.
    bool veto(const Value& truth) {
        if (truth.term) vetoes.push_back(truth.term);
        lacks_terms_ |= !truth.size();
        return truth.term || (truth.is_uniform() && !truth.affine.base);
    }

    void begin(Path& path) {
        path.next = call_->outline, path.flags = {};
        path.registers.fill({}), path.slots.clear();
        const u64* argument = call_->registers->integers;
        for (u32 number : {Step::rdi, Step::rsi, Step::rdx, Step::rcx, Step::r8, Step::r9})
            path.registers[number] = Value::constant(*argument++);
        for (u32 i = 0; i < 8; ++i)
            path.registers[Step::xmm0 + i] = Value::constant(bits_of(call_->registers->reals[i]));
        path.registers[Step::rsp] = Value::constant(call_->stack_pointer);
        path.registers[Step::cursor] = Value::constant(cursor().start);
        const Indices& indices = call_->cursor->indices;
        for (Dimension axis : {along_x, along_y, along_z}) {
            Affine index = {0, {}, 4};
            index.steps[axis] = indices.blockDim[axis] > 1;
            path.slots.push_back({{u64(indices.threadIdx + axis), 4}, {index}});
        }
        path.slots.push_back({{u64(indices.blockIdx), 4}, {{indices.blockIdx[0], {0, 0, 0, 1}, 4}}});
        path.slots.push_back(
            {{u64(indices.blockIdx + 1), 4}, {{indices.blockIdx[1], {0, 0, 0, 0, spans_rows}, 4}}});
    }

    Value members_of(const Path& path) const { return paths_.size() > 1 ? path.members : Value::constant(1); }

    Value truth_at(const Path& path, const Step& step) {
        const Value holds = truth(path.flags, step.condition);
        return step.is_negated ? negated(holds) : holds;
    }

    Value among(const Path& path, const Value& truth) { return both(members_of(path), truth); }

    // A loop that the threads leave one by one is followed only so far.
    bool jump(Path& path, const Step& step) {
        const Value is_taken = truth_at(path, step);
        const Step* target = call_->outline + step.number;
        if (paths_.size() == 1) forks_ = 0;
        if (is_taken.is_uniform()) {
            path.next = is_taken.affine.base ? target : path.next;
            if (path.next <= &step && paths_.size() == 1 && free_axis_ < axis_count) end_turn(step);
            return true;
        }
        if (++forks_ > most_forks || (forks_ > 1 && is_running_short(path))) return false;
        Path taken = path;
        taken.next = target;
        taken.members = among(path, is_taken), path.members = among(path, negated(is_taken));
        paths_.push_back(std::move(taken));
        cost += fork_cost;
        return true;
    }

    // While there is still room for what comes after a loop, and for the veto.
    bool is_running_short(const Path& path) const {
        return path.members.term && !sweeps.all.empty() && sweeps.all.back().condition &&
               (terms.size() > most_terms / 4 * 3 || sweeps.is_nearly_full());
    }

    // It first joins those that are at one step. The outline's order has paths meet where they can.
    u64 hindmost() {
        u64 first = 0;
        for (u64 i = 0; i < paths_.size(); ++i) {
            for (u64 other = paths_.size(); --other > i;) {
                if (paths_[other].next == paths_[i].next)
                    join(paths_[i], paths_[other]), paths_.erase(paths_.begin() + other);
            }
            first = paths_[i].next < paths_[first].next ? i : first;
        }
        return first;
    }

    void join(Path& path, const Path& other) {
        const auto merge = [&](Value& own, const Value& others) { own = select(other.members, own, others); };
        for (u32 i = 0; i < Step::register_count; ++i) {
            if (path.registers[i].is_same_as(other.registers[i])) continue;
            const u32 least = std::min(path.registers[i].size(), other.registers[i].size());
            const u32 most = std::max(path.registers[i].size(), other.registers[i].size());
            const u32 size = least == 4 && i < Step::xmm0 ? most : least;  // see `get`
            path.registers[i] =
                size ? select(other.members, get(path, i, size), get(other, i, size)) : Value{};
        }
        if (path.flags.comparison != other.flags.comparison ||
            path.flags.left.size() != other.flags.left.size())
            path.flags = {};
        merge(path.flags.left, other.flags.left), merge(path.flags.right, other.flags.right);
        path.pair_slots(other, merge);
        path.members = either(path.members, other.members);
    }

    bool take(Path& path, const Step& step) {
        const Step::Operation operation = step.operation;
        const u32 size = step.size;
        const auto to = [&] { return get(path, step.to, size); };
        const auto from = [&](u32 size) {
            return step.from == Step::immediate ? Value::constant(step.number, size)
                                                : get(path, step.from, size);
        };
        const auto all_of_to = [&] {
            return path.registers[step.to].size() > size ? path.registers[step.to] : to();
        };
        const auto give = [&](const Value& value) { return set(path, step.to, value, size), true; };
        switch (operation) {
        case Step::give_up: return veto(among(path, truth_at(path, step)));
        case Step::read:
        case Step::write: return note_access(path, step, size ? Value::constant(size) : from(8));
        case Step::enter_local:
        case Step::mark_local: return note_local(to().affine, from(8).affine, step);
        case Step::load: return give(load(path, from(8), size));
        case Step::store: return store(path, get(path, step.to, 8), size, from(size));
        case Step::erase: {
            const Value count = from(8);
            return count.is_uniform() && store(path, get(path, step.to, 8), count.affine.base, {});
        }
        case Step::locate: {
            Value sum = from(size);
            if (step.scale) {
                const Value scale = Value::constant(step.scale, size), index = get(path, step.index, size);
                sum = binary(Step::add, size, sum,
                             step.scale > 1 ? binary(Step::multiply, size, index, scale) : index);
            }
            const bool has_offset = step.from != Step::immediate && step.number;
            return give(has_offset ? binary(Step::add, size, sum, Value::constant(step.number, size)) : sum);
        }
        case Step::move: return give(size ? from(size) : path.registers[step.from]);
        case Step::select: return give(select(truth_at(path, step), to(), from(size)));
        case Step::compare:
        case Step::compare_sum:
        case Step::compare_reals: return path.flags = {operation, to(), from(size)}, true;
        case Step::test:
            path.flags = {Step::compare, binary(Step::bit_and, size, all_of_to(), from(size)),
                          Value::constant(0, size)};
            return true;
        case Step::extend_sign:
        case Step::extend_zero:
        case Step::square_root:
        case Step::to_real:
        case Step::to_integer:
        case Step::to_other_real: return give(unary(operation, size, from(step.scale)));
        case Step::multiply_and_add:
            return give(multiply_and_add(to(), from(size), get(path, step.index, size)));
        case Step::bit_and: return give(binary(operation, size, all_of_to(), from(size)));
        case Step::shift_left:
        case Step::shift_right:
        case Step::shift_right_signed: return give(binary(operation, size, to(), from(1)));
        default: return give(binary(operation, size, to(), from(size)));
        }
    }

    // A write of 4 bytes clears the rest of an integer register.
    Value get(const Path& path, u32 number, u32 size) {
        const Value& value = path.registers[number];
        if (value.size() == size) return value;
        const bool is_cleared = size == 8 && value.size() == 4 && number < Step::xmm0;
        return is_cleared ? unary(Step::extend_zero, 8, value) : narrowed(value, size);
    }

    // A shorter write leaves the rest as it was.
    void set(Path& path, u32 number, const Value& value, u32 size) {
        Value& held = path.registers[number];
        if (size - 1 >= 2 || !value.size() || held.size() < 4 || number >= Step::cursor)
            return void(held = value);
        const u32 whole = held.size();
        const Value high = binary(Step::bit_and, whole, held, Value::constant(-1ul << 8 * size, whole));
        const Value joined = high.is_uniform()
                                 ? binary(Step::bit_or, whole, high, unary(Step::extend_zero, whole, value))
                                 : Value{};
        held = joined.affine.size || (joined.term && !value.affine.size) ? joined : value;
    }

    Value load(const Path& path, const Value& where, u32 size) {
        const Affine& address = where.affine;
        // A batch is refused if it writes what an uneven read has (batches.h), so no store need be looked at.
        if (where.term) return is_uneven_[false] ? loaded(where, size, members_of(path)) : Value{};
        if (is_elsewhere(address, size)) return load_from_array(address, size);
        if (!address.is_uniform()) return {};
        const Range bytes = {u64(address.base), size};
        for (const Slot& slot : path.slots) {
            if (!meet(slot, bytes)) continue;
            if (!slot.value.size() || !holds(slot, bytes.start, size)) return {};
            const Value count = Value::constant(8 * (bytes.start - slot.start));
            return narrowed(count.affine.base ? binary(Step::shift_right_signed, slot.size, slot.value, count)
                                              : slot.value,
                            size);
        }
        const Range arguments = {call_->stack_pointer, end_of(call_->stack) - call_->stack_pointer};
        if (!holds(arguments, bytes.start, size) && !holds(cursor(), bytes.start, size)) return {};
        const Range limits = {u64(call_->cursor->indices.limits), sizeof call_->cursor->indices.limits};
        return ignores_limits && holds(limits, bytes.start) ? Value::constant(-1, size)
                                                            : present_value(bytes);
    }

    static Value present_value(Range bytes) {
        long number = 0;
        memcpy(&number, reinterpret_cast<const void*>(bytes.start), bytes.size);
        return Value::constant(number, bytes.size);
    }

    // What it held before the batch, unless the thread itself has changed that.
    Value load_from_array(const Affine& address, u32 size) {
        // Such as a length. It stays as it is now, since a batch is refused once the launch has written it.
        const Range bytes = {u64(address.base), size};
        if (address.is_uniform() && !sweeps.writes_to(piece, bytes) && call_->may_read(bytes)) {
            if (free_axis_ > along_turns) peeks_.push_back(bytes);
            return present_value(bytes);
        }
        Value value = loaded({address}, size, {});
        if (!value.term) return value;
        for (const Store& each : stores_) {
            // With the same steps, what one thread's store does to another's load is a race, and is found so.
            const int end = each.address.steps == address.steps ? 0 : axis_count;
            if (!piece.bounds(each.address, end).meets(each.size, piece.bounds(address, end), size)) continue;
            value = each.size == size && each.address.is_same_as(address)
                        ? select(each.members, value, each.value)
                        : Value{};
        }
        return value;
    }

    bool store(Path& path, const Value& where, u64 size, const Value& value) {
        const Affine& address = where.affine;
        if (where.term) {  // one to a local array has no hook, and must not be taken for the latest that had
            const Value distance = binary(Step::subtract, 8, where, Value::constant(call_->stack.start));
            const Value is_local =
                truth({Step::compare, distance, Value::constant(call_->stack.size)}, Step::below);
            return is_uneven_[true] && veto(among(path, is_local));
        }
        lacks_terms_ |= !address.size;
        if (is_elsewhere(address, size)) {
            if (most_terms) stores_.push_back({address, size, value, members_of(path)});
            return true;
        }
        if (!address.is_uniform()) return false;
        if (holds(call_->stack, address.base, size)) return path.put({u64(address.base), size}, value), true;
        // origins.h needs these as the real code would leave them.
        const Range roots = {u64(call_->cursor->roots), sizeof call_->cursor->roots};
        if (!holds(roots, address.base, size) || size != 8) return false;
        return *reinterpret_cast<u64*>(address.base) = value.affine.base, value.is_uniform();
    }

    // Than the stack or the cursor.
    bool is_elsewhere(const Affine& address, u64 size) const {
        const auto [lowest, highest] = piece.bounds(address);
        const Range all = {u64(lowest), u64(highest - lowest) + size};
        return address.size && lowest >= 0 && !meet(all, call_->stack) && !meet(all, cursor());
    }

    // A mark may be for a reference to other memory, which it does not hold.
    bool note_local(const Affine& address, const Affine& size, const Step& step) {
        if (!size.is_uniform()) return false;
        if (is_elsewhere(address, size.base)) return true;
        const OwnBytes local = {{u64(address.base), u64(size.base)}, step.operation, u64(step.number)};
        const auto is_same = [&](const OwnBytes& each) {
            return each.place == local.place && each.start == local.start;
        };
        if (std::none_of(locals.begin(), locals.end(), is_same)) locals.push_back(local);
        return address.is_uniform();
    }

    bool note_access(const Path& path, const Step& step, const Value& size) {
        const Value where = get(path, step.to, 8);
        const Affine& address = where.affine;
        const u64 bytes = size.is_uniform() ? size.affine.base : 0;
        const bool is_write = step.operation == Step::write;
        is_uneven_[is_write] = where.term, sweeps.has_uneven_write |= is_write && where.term;
        if (bytes && address.is_uniform()) {
            if (holds(call_->stack, address.base, bytes)) {
                if (!locals.empty())
                    local_accesses.push_back({{u64(address.base), bytes}, step.operation, u64(step.number)});
                const Affine& top = path.registers[Step::rsp].affine;
                return top.is_uniform() && address.base >= top.base;
            }
            if (!is_write && holds(cursor(), address.base, bytes)) return true;
        }
        const bool is_plain = address.size && paths_.size() == 1;
        if (bytes - 1 >= (is_plain ? Sweep::longest : Box::largest_item)) return false;
        if (address.size && !is_elsewhere(address, bytes)) return false;
        const Sweep sweep = {address,          is_plain ? 0 : term_of(where), int(bytes), is_write,
                             u64(step.number), members_of(path).term};
        if (!is_plain && (!sweep.term || (paths_.size() > 1 && !sweep.condition)))
            return lacks_terms_ = true, false;
        return sweeps.add(sweep);
    }

    const Call* call_;
    std::vector<Path> paths_;
    std::vector<Store> stores_;
    std::vector<Loop> loops_;   // that the only path is in, the innermost last
    std::vector<Range> peeks_;  // whose values were taken as fixed in skipped turns
    int free_axis_;             // for the next loop to be skipped
    u32 last_cost_, saving_;    // the second is for turns that were skipped, in steps
    u32 forks_;                 // since there was only one path
    bool is_uneven_[2];         // the address of the latest hook, by whether that writes
    bool lacks_terms_, has_skipped_;
};

}  // namespace gpuabstract::checks
