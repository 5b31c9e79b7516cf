// What the threads of a survey (survey.h) have in their registers and on their stacks.
#pragma once

#include "values.h"

namespace gpuabstract::checks {

// Memory that differs from what is really there.
struct Slot : Range {
    Value value;
};

// The state of the threads that have come one way.
struct Path {
    const Step* next;
    Value members;  // 1 for each of them, if there are other paths
    std::array<Value, Step::register_count> registers;
    StatusFlags flags;
    std::vector<Slot> slots;

    // Null unless one slot has just these bytes.
    const Value* value_at(Range bytes) const {
        const auto is_same = [&](const Slot& slot) {
            return slot.start == bytes.start && slot.size == bytes.size;
        };
        const auto found = std::find_if(slots.begin(), slots.end(), is_same);
        return found == slots.end() ? nullptr : &found->value;
    }

    // What is left of a slot that it overlaps is unknown.
    void put(Range bytes, const Value& value) {
        for (u64 i = slots.size(); i--;) {
            const Range old = slots[i];
            if (!meet(old, bytes)) continue;
            slots.erase(slots.begin() + i);
            if (old.start < bytes.start) slots.push_back({{old.start, bytes.start - old.start}, {}});
            if (end_of(old) > end_of(bytes))
                slots.push_back({{end_of(bytes), end_of(old) - end_of(bytes)}, {}});
        }
        slots.push_back({bytes, value});
    }

    // Calls `look` with each slot's value and the other's there. Those that only the other has become
    // unknown. Says whether there were any of those.
    template <class Look> bool pair_slots(const Path& other, Look look) {
        for (Slot& slot : slots) {
            const Value* others = other.value_at(slot);
            look(slot.value, others ? *others : Value{});
        }
        bool has_new = false;
        for (const Slot& slot : other.slots) {
            if (!value_at(slot)) put(slot, {}), has_new = true;
        }
        return has_new;
    }

    // The same, with the registers too.
    template <class Look> bool pair_values(const Path& other, Look look) {
        for (u32 i = 0; i < Step::register_count; ++i) look(registers[i], other.registers[i]);
        return pair_slots(other, look);
    }

    template <class Look> void each_value(Look look) {
        for (Value& value : registers) look(value);
        for (Slot& slot : slots) look(slot.value);
    }
};

}  // namespace gpuabstract::checks
