// Does an outline's arithmetic for all the threads of a piece (affine.h) at once.
#pragma once

#include <functional>
#include <optional>

#include "terms.h"

namespace gpuabstract::checks {

// Affine if it can be, else a term, else unknown.
struct Value {
    Affine affine;
    u32 term, term_size;
    long slope;  // that a term adds in each turn of a loop (slopes.h). To a Calculator, it is then unknown

    static Value constant(long number, u32 size = 8) { return {{wrapped(number, size), {}, size}}; }

    u32 size() const { return affine.size | term_size; }
    bool is_uniform() const { return affine.is_uniform(); }
    bool is_same_as(const Value& other) const {
        return term == other.term && slope == other.slope && affine.is_same_as(other.affine);
    }
};

// What the latest comparison was of.
struct StatusFlags {
    Step::Operation comparison;
    Value left, right;
};

// An operand has the size of its operation, unless that converts it.
struct Calculator {
    Piece piece;  // it only ever gets smaller, so what held for it still holds
    std::vector<Piece> offcuts;
    u32 cuts_left;
    Terms terms;
    u32 most_terms;
    // In which the comparisons so far would agree, whatever the piece has.
    std::array<int, axis_count> most_turns;

    Value unary(Step::Operation operation, u32 size, const Value& a) {
        Affine result = {};
        if (operation == Step::extend_sign) result = resized(a.affine, size);
        if (operation == Step::extend_zero) result = resized(piece.zero_extended(a.affine), size);
        return result.size ? Value{result} : term({operation, Step::Byte(size)}, {&a});
    }

    // Its low bytes.
    Value narrowed(const Value& a, u32 size) {
        if (a.size() <= size) return a.size() == size ? a : Value{};
        const Affine result = piece.narrowed(a.affine, size);
        return result.size ? Value{result} : term({Step::extend_sign, Step::Byte(size)}, {&a});
    }

    // The operands of `&`, `|` and `^` may be longer, since narrowing can hide that an address is aligned.
    Value binary(Step::Operation operation, u32 size, const Value& a, const Value& b) {
        const Affine result =
            a.affine.size && b.affine.size ? affine(operation, size, a.affine, b.affine) : Affine{};
        if (result.size) return {result};
        // It may be a product to the source, whose overflow counts (lanes.h).
        if (operation == Step::shift_left && size == 4 && b.is_uniform() && u64(b.affine.base) < 31)
            return binary(Step::multiply, size, a, Value::constant(1 << b.affine.base, size));
        return term({operation, Step::Byte(size)}, {&a, &b});
    }

    Value multiply_and_add(const Value& a, const Value& b, const Value& c) {
        return term({Step::multiply_and_add, Step::Byte(a.size())}, {&a, &b, &c});
    }

    // `b` where the truth is 1, and `a` where it is 0.
    Value select(const Value& truth, const Value& a, const Value& b) {
        if (truth.is_uniform()) return truth.affine.base ? b : a;
        if (a.is_same_as(b)) return a;
        return term({Step::select, Step::Byte(std::min(a.size(), b.size()))}, {&a, &b, &truth});
    }

    // Of truths.
    Value both(const Value& a, const Value& b) {
        if (b.is_uniform() && !b.affine.base) return b;
        const Value result = select(a, Value::constant(0), b);
        return a.term ? as_logical(result, a.term) : result;
    }

    Value either(const Value& a, const Value& b) {
        return as_logical(binary(Step::bit_or, 8, a, b), around_both(terms, a.term, b.term));
    }

    Value negated(const Value& truth) {
        return as_logical(binary(Step::bit_xor, 8, truth, Value::constant(1)), 0);
    }

    // 1 or 0.
    Value truth(const StatusFlags& flags, Step::Condition condition) {
        const auto& [comparison, left, right] = flags;
        if (condition == Step::always) return Value::constant(1);
        if (comparison == Step::compare_reals) {
            const bool is_usual = condition == Step::equal || condition == Step::below ||
                                  condition == Step::not_above || condition == Step::parity;
            return is_usual ? term({comparison, 8, 0, condition}, {&left, &right}) : Value{};
        }
        if (condition == Step::negative) {
            const Value difference = binary(Step::subtract, left.size(), left, right);
            return truth({Step::compare, difference, Value::constant(0)}, Step::less);
        }
        if (condition >= Step::parity || !left.size() || !right.size()) return {};
        // An affine sum has not overflowed. Of any other, only the bits are known.
        const bool is_signed = condition == Step::less || condition == Step::at_most;
        const bool is_sum = comparison == Step::compare_sum && condition != Step::equal;
        if (is_sum && !is_signed) return {};
        const Affine &a = left.affine, &b = right.affine;
        const std::optional<bool> answer = condition == Step::equal ? is_equal(a, b)
                                           : is_signed ? is_less(a, b, condition == Step::at_most)
                                                       : is_less_unsigned(a, b, condition == Step::not_above);
        if (answer) return Value::constant(*answer);
        return is_sum && !a.size ? Value{} : term({Step::compare, 8, 0, condition}, {&left, &right});
    }

    // Only `members` need be able to load it.
    Value loaded(const Value& address, u32 size, const Value& members) {
        if (!address.affine.size) return term({Step::load, Step::Byte(size)}, {&address, &members});
        const u32 number = add({Step::load, Step::Byte(size), 8, {}, {}, address.affine});
        return number ? Value{{}, number, size} : Value{};
    }

    // 0 if it is unknown.
    u32 term_of(const Value& value) {
        return value.affine.size ? add({Step::locate, 8, 8, {}, {}, value.affine})
               : value.slope     ? 0
                                 : value.term;
    }

    Value as_term(const Value& value) {
        const u32 number = term_of(value);
        return number ? Value{{}, number, value.size()} : Value{};
    }

private:
    Value as_logical(const Value& made, u32 within) {
        if (made.term) terms[made.term].is_logical = true, terms[made.term].within = within;
        return made;
    }

    bool has_room() const { return terms.size() <= most_terms; }

    // Its number, or 0 if there is no room.
    u32 add(Term term) {
        if (!has_room()) return 0;
        term.varies = term.affine.steps[along_blocks];
        for (u32 operand : term.operands) term.varies |= terms[operand].varies;
        return terms.push_back(term), terms.size() - 1;
    }

    // Cuts the piece down to the threads that agree with its first. Other blocks are dropped.
    std::optional<bool> is_below(const Affine& value, long limit) {
        if (!value.size) return {};
        if (value.is_uniform()) return value.base < limit;
        constexpr Piece::Wide far = Piece::Wide(1) << 100;
        const bool answer = piece.bounds(value, 0).lowest < limit;
        const Piece::Bounds limits = answer ? Piece::Bounds{-far, limit - 1} : Piece::Bounds{limit, far};
        if (value.turn_bits()) return keep_turns_within(value, limits) ? std::optional(answer) : std::nullopt;
        // A slanting edge, as of a triangle, would take cuts for each row of each block that it crosses.
        const auto reach = [&](int axis) {
            return Piece::Wide(labs(value.steps[axis])) * piece.counts[axis];
        };
        const bool is_slanting = piece.counts[along_x] > 1 && piece.counts[along_y] > 1 &&
                                 labs(value.steps[along_y]) < reach(along_x) &&
                                 labs(value.steps[along_x]) < reach(along_y);
        if (is_slanting && !limits.holds(piece.bounds(value, along_blocks))) return {};
        for (int axis = 0; !piece.keep_within(value, limits); ++axis) {
            const int count = piece.count_within(value, limits, axis);
            if (count == piece.counts[axis]) continue;
            if (!cuts_left) return {};
            --cuts_left;
            Piece& rest = offcuts.emplace_back(piece);
            rest.firsts[axis] += count, rest.counts[axis] -= count, piece.counts[axis] = count;
        }
        return answer;
    }

    // Drops turns, and no threads. So it fails if they disagree in the first.
    bool keep_turns_within(const Affine& value, Piece::Bounds limits) {
        if (!limits.holds(piece.bounds(value, along_turns))) return false;
        for (int axis = along_turns; axis < axis_count; ++axis) {
            if (!value.steps[axis]) continue;
            most_turns[axis] =
                piece.count_within(value, limits, axis, piece.bounds(value, axis), most_turns[axis]);
            piece.counts[axis] = std::min(piece.counts[axis], most_turns[axis]);
        }
        return true;
    }

    std::optional<bool> is_less(const Affine& a, const Affine& b, bool or_equal) {
        if (a.is_uniform() && b.is_uniform()) return or_equal ? a.base <= b.base : a.base < b.base;
        return is_below(piece.sum(a, b, -1, 8), or_equal);
    }

    std::optional<bool> is_less_unsigned(const Affine& a, const Affine& b, bool or_equal) {
        if (!a.size || !b.size) return {};
        const std::optional<bool> is_a_high = is_below(a, 0), is_b_high = is_below(b, 0);
        if (!is_a_high || !is_b_high) return {};
        return *is_a_high == *is_b_high ? is_less(a, b, or_equal) : is_b_high;
    }

    std::optional<bool> is_equal(const Affine& a, const Affine& b) {
        const std::optional<bool> is_under = is_less(a, b, false);
        if (!is_under) return {};
        return *is_under ? false : is_less(a, b, true);
    }

    static Affine resized(Affine value, u32 size) { return value.size ? value.size = size, value : value; }

    Value term(Term term, std::initializer_list<const Value*> operands) {
        for (const Value* operand : operands) {
            if (!has_room() || !operand->size()) return {};
        }
        term.operand_size = operands.begin()[0]->size();
        for (u32 i = 0; i < operands.size(); ++i) {
            if (!(term.operands[i] = term_of(*operands.begin()[i]))) return {};
        }
        const u32 number = add(term);
        return number ? Value{{}, number, term.size} : Value{};
    }

    Affine affine(Step::Operation operation, u32 size, const Affine& a, const Affine& b) const {
        switch (operation) {
        case Step::add: return piece.sum(a, b, 1, size);
        case Step::subtract: return piece.sum(a, b, -1, size);
        case Step::multiply: return piece.product(a, b);
        case Step::multiply_high:
        case Step::multiply_high_signed:
        case Step::divide:
        case Step::divide_signed:
            if (!a.is_uniform() || !b.is_uniform()) return {};
            return {wrapped(wide_result(operation, size, a.base, b.base), size), {}, size};
        case Step::bit_and: return piece.narrowed(piece.bitwise(a, b, std::bit_and<long>()), size);
        case Step::bit_or: return piece.narrowed(piece.bitwise(a, b, std::bit_or<long>()), size);
        case Step::bit_xor: return piece.narrowed(piece.bitwise(a, b, std::bit_xor<long>()), size);
        case Step::shift_left:
        case Step::shift_right:
        case Step::shift_right_signed:
            return b.is_uniform() ? shifted(operation, a, b.base & (size == 8 ? 63 : 31)) : Affine{};
        default: return {};
        }
    }

    Affine shifted(Step::Operation operation, const Affine& value, u32 count) const {
        if (!count) return value;
        if (operation == Step::shift_left)
            return count < 63 ? piece.sum(Affine::constant(0), value, 1l << count, value.size) : Affine{};
        if (operation == Step::shift_right_signed) return piece.shifted_right(value, count);
        if (value.size < 8)
            return resized(piece.shifted_right(piece.zero_extended(value), count), value.size);
        if (value.is_uniform()) return Affine::constant(u64(value.base) >> count);
        return piece.bounds(value).lowest < 0 ? Affine{} : piece.shifted_right(value, count);
    }
};

}  // namespace gpuabstract::checks
