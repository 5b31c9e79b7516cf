// Checks a copy or a fill, just before it runs.
#pragma once

#include "claiming.h"
#include "races.h"

namespace gpuabstract::checks {

class TransferCheck {
public:
    TransferCheck(Agent& agent, Operation& operation, const Transfer& transfer)
        : a(agent),
          is_from_known_(!transfer.period && regions.at(transfer.from).size),
          is_to_known_(regions.at(transfer.to).size) {
        abandon_claims(a);
        begin_work(a, operation, 0);
        start_block(a);
        a.work->is_small = !transfer.axis_count && transfer.run <= 16;
        if (is_from_known_ || is_to_known_) check(transfer);
    }

private:
    void check(Transfer transfer) {
        if (!transfer.axis_count) return check_run(transfer);
        const Axis axis = transfer.axes[--transfer.axis_count];
        for (long i = 0; i < axis.length; ++i, transfer.to += axis.to, transfer.from += axis.from)
            check(transfer);
    }

    template <class Look> void each_spot(Range range, Look look) {
        u64 address = range.start;
        shadow.each_chunk(range, [&](Chunk& chunk, u32 offset, u32 size) {
            visit(with_cells(chunk, *a.operation), offset, size,
                  [&](Spot spot) { look(spot, address), address += spot.size(); });
        });
    }

    // To copy what has no value is no bug. The copy has none either.
    void check_run(const Transfer& run) {
        a.transfer = &run;
        blanks_.clear();
        if (is_from_known_) {
            each_spot({run.from, run.run}, [&](Spot spot, u64 address) {
                if (compare(a, spot, address, global, a.who() | reads, reads) || spot.page.is_exposed) return;
                const u64 to = run.to + (address - run.from);
                if (blanks_.empty() || end_of(blanks_.back()) != to) blanks_.push_back({to, 0});
                blanks_.back().size += spot.size();
            });
        }
        if (!is_to_known_) return;
        each_spot({run.to, run.run}, [&](Spot spot, u64 address) {
            compare(a, spot, address, global, a.who() | writes, writes);
        });
        for (Range range : blanks_) {
            each_spot(range, [](Spot spot, u64) {
                store(spot.cell.write, spot.cell.write | blank), store(spot.page.is_valued, false);
            });
        }
    }

    Agent& a;
    const bool is_from_known_, is_to_known_;
    std::vector<Range> blanks_;
};

}  // namespace gpuabstract::checks
