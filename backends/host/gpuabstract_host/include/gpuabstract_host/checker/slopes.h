// Lets a survey (survey.h) skip the turns of a loop whose start or length differs from thread to thread.
//
// As in turns.h, a guess is made and confirmed. But here a value that moves is a term for the first of those
// turns, with a slope. How many turns go alike is a term too.
#pragma once

#include "paths.h"

namespace gpuabstract::checks {

// A slope is right but for wrapping. So it ends the turns where a wrap would show.
class Slopes : public Calculator {
public:
    static Value at_first_turn(Value value) { return value.slope = 0, value; }

    Value binary(Step::Operation operation, u32 size, const Value& a, const Value& b) {
        if (!a.slope && !b.slope) return Calculator::binary(operation, size, a, b);
        const std::optional<u64> slope = slope_of(operation, size, a, b);
        if (!slope) return {};
        return with_slope(Calculator::binary(operation, size, at_first_turn(a), at_first_turn(b)), *slope);
    }

    Value unary(Step::Operation operation, u32 size, const Value& a) {
        if (!a.slope || (operation != Step::extend_sign && operation != Step::extend_zero))
            return Calculator::unary(operation, size, a);
        end_before_wrapping(a, operation == Step::extend_sign);
        return with_slope(Calculator::unary(operation, size, at_first_turn(a)), a.slope);
    }

    Value narrowed(const Value& a, u32 size) {
        if (!a.slope) return Calculator::narrowed(a, size);
        return with_slope(Calculator::narrowed(at_first_turn(a), size), a.slope);
    }

    // For a branch. It ends the turns where this would change.
    Value lasting_truth(StatusFlags flags, Step::Condition condition) {
        auto& [comparison, left, right] = flags;
        if ((!left.slope && !right.slope) || condition == Step::always) return truth(flags, condition);
        if (comparison == Step::compare_reals) return {};
        if (condition == Step::negative) {
            const u32 size = left.size();
            return lasting_truth(
                {Step::compare, binary(Step::subtract, size, left, right), Value::constant(0, size)},
                Step::less);
        }
        const bool is_signed = condition == Step::less || condition == Step::at_most;
        if (comparison == Step::compare_sum && condition != Step::equal) return {};
        const Value holds = truth({comparison, at_first_turn(left), at_first_turn(right)}, condition);
        if (!holds.term || (left.slope && right.slope)) return {};
        const Value &moving = left.slope ? left : right, &fixed = left.slope ? right : left;
        const Value gap = distance(moving, fixed), one = Value::constant(1);
        if (condition == Step::equal) {
            end_after(
                select(holds, turns_in(binary(Step::subtract, 8, gap, one), moving), Value::constant(0)));
            return holds;
        }
        // It can only stop holding if the left side gains, and only start to if that loses.
        const bool left_gains = left.slope > 0 || right.slope < 0;
        const bool holds_if_equal = condition == Step::at_most || condition == Step::not_above;
        const Value room = left_gains == holds_if_equal ? gap : binary(Step::subtract, 8, gap, one);
        const Value turns = turns_in(room, moving), endless = Value::constant(last_of_all);
        end_after(left_gains ? select(holds, endless, turns) : select(holds, turns, endless));
        end_before_wrapping(moving, is_signed);
        return holds;
    }

protected:
    static constexpr long last_of_all = 1 << 28, steepest = 1 << 20;

    Value last_turn_;  // that goes as the first does, which is 0

    // For all turns from `now` on.
    Path guess_slopes(const Path& before, Path now) {
        now.pair_values(before, [&](Value& value, const Value& earlier) {
            if (value.is_same_as(earlier)) return;
            const std::optional<long> slope = lead_of(value, earlier);
            value = slope ? with_slope(as_term(value), *slope) : Value{};
        });
        now.flags = {};
        return now;
    }

    // As confirm_guess.
    bool confirm_slopes(Path& guess, const Path& end) {
        bool holds = true;
        const auto confirm = [&](Value& value, const Value& found) {
            const bool is_right = value.slope
                                      ? found.slope == value.slope && lead_of(found, value) == value.slope
                                      : !value.size() || value.is_same_as(found);
            if (!is_right) value = {}, holds = false;
        };
        return !guess.pair_values(end, confirm) && holds;
    }

    Value after_turns(const Value& value, const Value& count) {
        const u32 size = value.size();
        const Value moved = binary(Step::multiply, 8, count, Value::constant(value.slope));
        return binary(Step::add, size, at_first_turn(value), narrowed(moved, size));
    }

private:
    static Value with_slope(Value value, long slope) {
        if (!value.term) return {};
        value.slope = wrapped(slope, value.size());
        return value.slope < -steepest || value.slope > steepest ? Value{} : value;
    }

    static std::optional<u64> slope_of(Step::Operation operation, u32 size, const Value& a, const Value& b) {
        const Value &moving = a.slope ? a : b, &other = a.slope ? b : a;
        const u64 number = other.affine.base;
        if (operation == Step::add) return a.slope + b.slope;
        if (operation == Step::subtract) return a.slope - b.slope;
        if (!other.is_uniform()) return {};
        if (operation == Step::multiply) return moving.slope * number;
        if (operation == Step::shift_left && a.slope && number < 8 * size) return u64(a.slope) << number;
        // As in a test of alignment.
        if (operation == Step::bit_and && number < u64(moving.slope & -moving.slope)) return 0;
        return {};
    }

    // How much greater the one is, if that is the same for all threads.
    std::optional<long> lead_of(const Value& a, const Value& b) const {
        if (!a.size() || a.size() != b.size()) return {};
        if (a.affine.size && b.affine.size && a.affine.steps == b.affine.steps)
            return wrapped(u64(a.affine.base) - b.affine.base, a.size());
        u64 lead = 0;
        u32 at = a.term;
        for (; at > b.term; at = terms[at].operands[0]) {
            const Term &term = terms[at], &operand = terms[term.operands[1]];
            const bool is_sum = term.operation == Step::add || term.operation == Step::subtract;
            if (!is_sum || term.size != a.size() || operand.operation != Step::locate ||
                !operand.affine.is_uniform())
                return {};
            lead += term.operation == Step::add ? operand.affine.base : -u64(operand.affine.base);
        }
        return at && at == b.term ? std::optional(wrapped(lead, a.size())) : std::nullopt;
    }

    // That the first has to go in its direction, around if need be. It is unsigned.
    Value distance(const Value& moving, const Value& goal) {
        const auto wide = [&](const Value& value) {
            return value.size() < 8 ? unary(Step::extend_sign, 8, at_first_turn(value))
                                    : at_first_turn(value);
        };
        const Value whole = moving.slope > 0 ? binary(Step::subtract, 8, wide(goal), wide(moving))
                                             : binary(Step::subtract, 8, wide(moving), wide(goal));
        return moving.size() < 8
                   ? binary(Step::bit_and, 8, whole, Value::constant((1l << 8 * moving.size()) - 1))
                   : whole;
    }

    Value turns_in(const Value& room, const Value& moving) {
        const long pace = labs(moving.slope);
        if (pace & (pace - 1)) return binary(Step::divide, 8, room, Value::constant(pace));
        return pace == 1 ? room : binary(Step::shift_right, 8, room, Value::constant(__builtin_ctzl(pace)));
    }

    void end_after(const Value& turn) {
        last_turn_ = select(truth({Step::compare, turn, last_turn_}, Step::below), last_turn_, turn);
    }

    void end_before_wrapping(const Value& moving, bool is_signed) {
        const u64 lowest = u64(is_signed) << (8 * moving.size() - 1);
        const Value end = Value::constant(lowest - (moving.slope > 0), moving.size());
        end_after(turns_in(distance(moving, end), moving));
    }
};

}  // namespace gpuabstract::checks
