// Takes the steps of an outline (../outline.h) that are no jumps, for all the threads of a path at once.
#pragma once

#include "lanes.h"
#include "slopes.h"
#include "sweeps.h"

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

class Machine : public Slopes {
public:
    Sweeps sweeps;
    std::vector<OwnBytes> locals, local_accesses;  // the second only once there are any of the first
    std::vector<u32> vetoes;
    bool ignores_limits;  // of subscripts (../subscripts.h)
    bool spans_rows;      // of blocks

protected:
    // To an array, at an affine address.
    struct Store {
        Affine address;
        u64 size;
        Value value, members;
    };

    const Call* call_;
    std::vector<Path> paths_;
    std::vector<Store> stores_;
    std::vector<Range> peeks_;  // bytes of arrays that the skipped turns take as fixed
    int skipped_loops_;         // that the paths are in
    bool lacks_terms_;

    // Fails if that would be for every block, or if it is not known for which.
    bool veto(const Value& truth) {
        if (truth.term) vetoes.push_back(truth.term);
        lacks_terms_ |= !truth.size();
        return truth.term || (truth.is_uniform() && !truth.affine.base);
    }

    void begin() {
        lacks_terms_ = is_uneven_[0] = is_uneven_[1] = false, skipped_loops_ = 0;
        terms.resize(1), paths_.resize(1);
        sweeps.clear(), vetoes.clear(), locals.clear(), local_accesses.clear(), stores_.clear(),
            peeks_.clear();
        Path& path = paths_[0];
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
        const Value holds = step.operation == Step::select ? truth(path.flags, step.condition)
                                                           : lasting_truth(path.flags, step.condition);
        return step.is_negated ? negated(holds) : holds;
    }

    Value among(const Path& path, const Value& truth) { return both(members_of(path), truth); }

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
            const Value where = get(path, step.to, 8), count = from(8);
            return count.is_uniform() ? store(path, where, count.affine.base, {})
                                      : store(path, as_term(where), 0, {});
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

private:
    Range cursor() const { return {u64(call_->cursor), __builtin_offsetof(Cursor, forecasts)}; }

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
            if (skipped_loops_) peeks_.push_back(bytes);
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
            const Value distance =
                binary(Step::subtract, 8, at_first_turn(where), Value::constant(call_->stack.start));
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

    // Of a size that differs between threads.
    bool note_copy(const Path& path, const Step& step, const Value& size) {
        Sweep sweep = {{},
                       term_of(get(path, step.to, 8)),
                       1,
                       step.operation == Step::write,
                       u64(step.number),
                       members_of(path).term};
        sweep.size_term = term_of(size);
        is_uneven_[sweep.is_write] = true, sweeps.has_uneven_write |= sweep.is_write;
        if (sweep.term && sweep.size_term && (paths_.size() == 1 || sweep.condition))
            return sweeps.add(sweep);
        return lacks_terms_ = true, false;
    }

    bool note_access(const Path& path, const Step& step, const Value& size) {
        if (!size.is_uniform()) return note_copy(path, step, size);
        const Value where = get(path, step.to, 8);
        const Affine& address = where.affine;
        const u64 bytes = size.affine.base;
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
        Sweep sweep = {address,          is_plain ? 0 : term_of(at_first_turn(where)),
                       int(bytes),       is_write,
                       u64(step.number), members_of(path).term};
        sweep.turn_step = where.slope;
        if (!is_plain && (!sweep.term || (paths_.size() > 1 && !sweep.condition)))
            return lacks_terms_ = true, false;
        return sweeps.add(sweep);
    }

    bool is_uneven_[2];  // the address of the latest hook, by whether that writes
};

}  // namespace gpuabstract::checks
