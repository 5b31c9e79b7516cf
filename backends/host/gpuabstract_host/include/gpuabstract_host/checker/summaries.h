// Keeps a launch's accesses to a chunk as boxes, and out of its cells, for as long as none can be a race.
//
// That takes a launch that follows all else that has used the chunk, and threads that keep to their own bytes
// where any of them writes. A bit for each byte shows the second. The boxes are spelled out in the cells only
// for an access that may not follow them, so races.h finds and words every race.
#pragma once

#include <memory>
#include <tuple>

#include "claims.h"
#include "shadow.h"

namespace gpuabstract::checks {

struct User {
    u64 stream, serial;

    bool precedes(const Operation& operation) const {
        return serial != operation.serial && comes_first(stream, serial, operation);
    }
};

// One launch's runs. What the cells have from outside its stamps is ordered with all of them.
struct Summary {
    User user;
    u64 first_stamp, last_stamp;
    Span span;
    std::vector<Run> reads, writes;

    void spell_out(Chunk& chunk) const {
        std::vector<u64> stamps;  // of one block's runs, from its last barrier back
        const auto spell = [&](const std::vector<Run>& runs, auto add) {
            const auto add_item = [&](Span item, Access own) {
                visit(chunk, item.low, item.size(), [&](Spot spot) { add(spot.cell, own); });
            };
            std::vector<const Run*> sorted;
            for (const Run& run : runs) sorted.push_back(&run);
            std::stable_sort(sorted.begin(), sorted.end(), [](const Run* a, const Run* b) {
                return std::pair(a->block, stamp_of(b->access)) < std::pair(b->block, stamp_of(a->access));
            });
            // A batch's runs go block by block, as a cell keeps the reads of the first two.
            for (auto first = sorted.begin(), end = first; first != sorted.end(); first = end) {
                int blocks = 0;
                for (stamps.clear(); end != sorted.end() && (*end)->block == (*first)->block; ++end)
                    blocks = std::max(blocks, (*end)->blocks), stamps.push_back(stamp_of((*end)->access));
                for (int block = 0; block < blocks; ++block) {
                    for (auto run = first; run != end; ++run) {
                        if (block < (*run)->blocks) (*run)->each_access(block, add_item);
                    }
                }
            }
        };
        spell(reads, [&](Cell& cell, Access own) {
            // What follows the block's read after a barrier follows this one too.
            const u64 known = stamp_of(load(cell.read));
            if (known <= stamp_of(own) || !std::binary_search(stamps.rbegin(), stamps.rend(), known))
                add_read(cell, own);
        });
        spell(writes, [&](Cell& cell, Access own) {
            const Access write = load(cell.write);
            if (!(write & divided) && stamp_of(write) <= last_stamp)
                replace(cell.write, write, own | (write & blank));
        });
    }

private:
    // As Comparison::add_read. Here each stamp is of another block, whose threads run in the order of their
    // ranks.
    void add_read(Cell& cell, Access own) const {
        const Access read = load(cell.read), first = read & ~flag_bits, update = read & has_update;
        if (stamp_of(first) < first_stamp) return void(replace(cell.read, read, own | update));
        if (stamp_of(first) > last_stamp || (read & company) == is_crowded || !((first ^ own) >> site_bits))
            return;
        Access& second = extra_of(cell).read;
        if (stamp_of(first) != stamp_of(own)) return store(second, own), store(cell.read, read | is_crowded);
        store(second, std::max({first, own, read & company ? second : 0}));
        store(cell.read, std::min(first, own) | update | is_paired);
    }
};

class Summaries {
public:
    static Summaries& of(Chunk& chunk) {
        if (!load(chunk.summaries)) {
            auto* made = new Summaries(chunk);
            if (!replace<Summaries*>(chunk.summaries, nullptr, made)) delete made;
        }
        return *chunk.summaries;
    }

    // Cuts the claim down to threads whose accesses are surely sound. Fails if the first is not one of them.
    // No one can close it before `announce` has returned.
    template <class Announce> bool open(Claim& claim, const Operation& operation, Announce announce) {
        const std::lock_guard guard(lock_);
        if (!is_summarising(operation)) return false;
        Box box = claim.whole_box();
        const auto is_rival = [&](const Claim& other) {
            const Box others = other.whole_box();
            return !(other.agent == claim.agent && are_in_step(box, others)) && !are_apart(box, others);
        };
        if (!close_rivals(box.span(), claim.is_write, is_rival)) return false;
        if (!is_free(box, claim.is_write)) {
            const auto cut = [&](int Box::* length, Box part, int step) {
                part.*length = 1;
                int count = 0;
                for (; count < box.*length && is_free(part, claim.is_write); ++count) part.offset += step;
                box.*length = count;
            };
            Box row = box;
            row.height = 1;
            cut(&Box::width, row, box.step_x);
            if (!box.width) return false;
            cut(&Box::height, box, box.step_y);
            box.height = std::max(box.height, 1);  // only bytes between its items lack values
            claim.box.width = box.width, claim.box.height = box.height;
        }
        claims_[claim.is_write].push_back({box.span(), &claim});
        announce();
        return claim.is_open = true;
    }

    // Says whether it was still open.
    bool close(Claim& claim) {
        const std::lock_guard guard(lock_);
        return claim.is_open && (log(claim), true);
    }

    // For all up to `add`, and for any change to an open claim.
    BriefLock& lock() { return lock_; }

    // Whether accesses that are about to be made are surely sound beside those that have been.
    bool admits(const Run& run, bool is_write, const Operation& operation) {
        if (!is_summarising(operation) ||
            !close_rivals(run.span(), is_write, [](const Claim&) { return true; }))
            return false;
        if (is_write) {
            mark_reads();
            return !kept_.back().span.meets(run.span()) || !meets(run, ~0ul);
        }
        if (!kept_.back().writes.empty() && meets(run, 0)) return false;
        return has_values(run.span()) || run.all_items([&](Span item) { return has_values(item); });
    }

    // For reads that have been made. It takes the run, unless they may not be sound or the cells would take
    // less room.
    bool add_reads(Run& run, const Operation& operation) {
        const std::lock_guard guard(lock_);
        return admits(run, false, operation) && listed_ < most_gathered && (add(std::move(run), false), true);
    }

    // These three are for writes that have been admitted and not yet added. Fails if any byte has a mark.
    bool mark(const Run& run) {
        u64 taken = 0;
        run.each_word([&](u64 word, u64 bits) {
            taken |= bits & chunk_.used[word].written, chunk_.used[word].written |= bits;
        });
        return !taken;
    }
    void unmark(const Run& run) {
        run.each_word([&](u64 word, u64 bits) { chunk_.used[word].written &= ~bits; });
    }
    bool meets_mark(const Run& run) { return meets(run, 0); }

    void add(Run run, bool is_write) {
        Summary& summary = kept_.back();
        summary.last_stamp = std::max(summary.last_stamp, stamp_of(run.access) + run.blocks - 1);
        summary.span = summary.span.joined(run.span());
        if (!is_write && (run.list ? is_thinned_away(run) : run.ranks.empty() && is_read_by_two_blocks(run)))
            return;
        if (run.list) listed_ += run.list->items.size() + list_overhead;
        if (is_write) run.each_word([&](u64 word, u64 bits) { chunk_.used[word].written |= bits; });
        (is_write ? summary.writes : summary.reads).push_back(std::move(run));
    }

    // Leaves nothing out of the cells that the operation may race with.
    void yield_to(const Operation& operation) {
        const std::lock_guard guard(lock_);
        seal();
        remove_if([&](const Summary& summary) {
            return !summary.user.precedes(operation) && (summary.spell_out(chunk_), true);
        });
        add_user(operation);
        store(chunk_.cells_serial, operation.serial);
    }

    // As the function `reset`.
    void reset(Span span, Access write) {
        const std::lock_guard guard(lock_);
        seal(span);
        remove_if([&](const Summary& summary) {
            if (!span.meets(summary.span)) return false;
            if (!span.holds(summary.span)) summary.spell_out(chunk_);
            return true;
        });
        checks::reset(chunk_, span.low, span.size(), write);
    }

    // For a chunk that has been reset, and is to serve other memory.
    void recycle() {
        const std::lock_guard guard(lock_);
        users_.clear();
        store(chunk_.cells_serial, 0);
        erase(&chunk_.used, &chunk_.used + 1);
    }

private:
    static constexpr u64 most_kept = 8, most_runs = 1 << 17, most_rivals = 256, seen_count = 1 << 13;
    static constexpr u64 list_overhead = 64, most_gathered = 1 << 22;  // in items

    struct Seen {
        u32 hash, position;  // among the reads
        bool is_twice;
    };

    struct Open {
        Span span;
        Claim* claim;
    };

    explicit Summaries(Chunk& chunk) : chunk_(chunk) {}

    template <class Test> void remove_if(Test test) {
        kept_.erase(std::remove_if(kept_.begin(), kept_.end(), test), kept_.end());
    }

    // Says whether it follows all the others. Whatever follows it follows those too, so they can go.
    bool add_user(const Operation& operation) {
        const auto is_first = [&](User user) { return user.precedes(operation); };
        users_.erase(std::remove_if(users_.begin(), users_.end(), is_first), users_.end());
        const auto is_own = [&](User user) { return user.serial == operation.serial; };
        if (std::any_of(users_.begin(), users_.end(), is_own)) return false;
        users_.push_back({operation.stream, operation.serial});
        return users_.size() == 1;
    }

    bool is_summarising(const Operation& operation) {
        if (is_open_ && kept_.back().user.serial == operation.serial)
            return kept_.back().reads.size() + kept_.back().writes.size() + listed_ / 64 < most_runs;
        if (!add_user(operation)) return false;
        seal();
        if (kept_.size() == most_kept) kept_.front().spell_out(chunk_), kept_.erase(kept_.begin());
        kept_.push_back({users_[0], operation.work->first_stamp});
        return is_open_ = true;
    }

    // So that the bits show what they have really done. Fails if there are too many to compare.
    template <class Test> bool close_rivals(Span span, bool is_write, Test is_rival) {
        const auto close_among = [&](std::vector<Open>& others) {
            for (u64 i = others.size(), compared = 0; i--;) {
                if (!span.meets(others[i].span)) continue;
                if (++compared > most_rivals) return false;
                if (is_rival(*others[i].claim)) log(*others[i].claim);
            }
            return true;
        };
        return close_among(claims_[true]) && (!is_write || close_among(claims_[false]));
    }

    // Whether any of its bytes has been written, or read if that counts.
    bool meets(const Run& run, u64 reads_count) {
        u64 taken = 0;
        run.each_word([&](u64 word, u64 bits) {
            taken |= bits & (chunk_.used[word].written | (chunk_.used[word].read & reads_count));
        });
        return taken;
    }

    bool is_free(const Box& box, bool is_write) {
        const Summary& summary = kept_.back();
        u64 taken = 0;
        if (is_write) {
            mark_reads();
            each_word(box, [&](u64 word, u64 bits) {
                taken |= bits & (chunk_.used[word].read | chunk_.used[word].written);
            });
            return !taken;
        }
        if (!summary.writes.empty())
            each_word(box, [&](u64 word, u64 bits) { taken |= bits & chunk_.used[word].written; });
        if (taken || valued_.holds(box.span())) return !taken;
        for (int row = 0; row < box.height; ++row) {
            if (!has_values(box.row(row))) return false;
        }
        // As far as is quick to find, for the claims to come.
        const auto is_valued = [&](long offset) { return is_page_valued(offset >> page_shift); };
        valued_.low = valued_.high = box.span().low / page_bytes * page_bytes;
        while (valued_.high <
                   std::min<long>(chunk_bytes, box.span().high + box.span().size() + 8 * page_bytes) &&
               is_valued(valued_.high))
            valued_.high += page_bytes;
        return true;
    }

    bool is_page_valued(u64 index) {
        Page& page = chunk_.pages[index];
        const u64 serial = kept_.back().user.serial;
        if (!page.is_valued && page.searched_serial != serial) {
            page.is_valued = !has_blank(chunk_, index << page_shift, (index + 1) << page_shift);
            page.searched_serial = serial;
        }
        return page.is_valued || load(page.is_exposed);
    }

    bool has_values(Span span) {
        for (long end; span.low < span.high; span.low = end) {
            end = std::min<long>(span.high, (span.low | (page_bytes - 1)) + 1);
            if (!is_page_valued(span.low >> page_shift) && has_blank(chunk_, span.low, end)) return false;
        }
        return true;
    }

    void log(Claim& claim) {
        claim.withdraw_forecast();
        std::vector<Open>& open = claims_[claim.is_write];
        open.erase(
            std::find_if(open.rbegin(), open.rend(), [&](Open o) { return o.claim == &claim; }).base() - 1);
        claim.is_open = false;
        claim.count_hits([&](const Box& box, int turns, const Ranks* ranks) {
            Run run = {box, claim.access, claim.block};
            if (ranks) run.ranks = {*ranks};
            if (turns > 1) run.turns = turns, run.turn_step = claim.turn_step;
            add(std::move(run), claim.is_write);
        });
    }

    // Only when they are needed: most launches either read a chunk or write it.
    void mark_reads() {
        for (const std::vector<Run>& reads = kept_.back().reads; marked_reads_ < reads.size();
             ++marked_reads_)
            reads[marked_reads_].each_word([&](u64 word, u64 bits) { chunk_.used[word].read |= bits; });
    }

    // Then a third adds nothing, as for a cell that is_crowded. All blocks may read the same table.
    bool is_read_by_two_blocks(const Run& run) {
        const std::vector<Run>& reads = kept_.back().reads;
        if (reads.size() < seen_count) return false;
        seen_.resize(seen_count);
        const u32 hash = (run.box.offset ^ run.box.width) * 0x9e3779b1u;
        Seen& seen = seen_[hash / (~0u / seen_count + 1)];
        const auto bytes = [](const Run& r) {
            const Box& b = r.box;
            return std::tie(b.offset, b.size, b.step_x, b.step_y, b.width, b.height, r.blocks, r.block_step,
                            r.turns, r.turn_step);
        };
        if (seen.hash != hash || !seen.position || bytes(reads[seen.position]) != bytes(run))
            return seen = {hash, u32(reads.size())}, false;
        return std::exchange(seen.is_twice, seen.is_twice || reads[seen.position].block != run.block);
    }

    // Likewise. It takes time, and so waits until lists take much memory or repeat themselves often.
    bool is_thinned_away(Run& run) {
        if (listed_ < std::min(1ul << 21, 64ul * kept_.back().span.size() / run.box.size)) return false;
        return crowds_.thin_out(*run.list, run.box.size, run.block), run.list->items.empty();
    }

    // Ends the open summary. No values need be given within `moot`.
    void seal(Span moot = {}) {
        if (is_open_) {
            for (std::vector<Open>& open : claims_) {
                while (!open.empty()) log(*open.back().claim);
            }
            is_open_ = false;
            valued_ = {};
            seen_ = std::vector<Seen>(), crowds_ = {}, listed_ = 0;
            const Span span = kept_.back().span;
            if (!kept_.back().writes.empty() && !moot.holds(span)) give_values(span);
            for (u64 i = 0; i + 1 < kept_.size(); ++i) drop_superseded(kept_[i]);
            if (std::exchange(marked_reads_, 0) || !kept_.back().writes.empty())
                std::fill(chunk_.used + span.low / 64, chunk_.used + (span.high + 63) / 64, Used{});
        }
        remove_if([](const Summary& summary) {
            return summary.last_stamp < ledger.floor() || (summary.reads.empty() && summary.writes.empty());
        });
    }

    // As in a cell, a write takes the place of all that came before it, and a read that of a read.
    void drop_superseded(Summary& earlier) {
        const auto drop = [&](std::vector<Run>& runs, u64 reads_count) {
            for (u64 left = 0; !runs.empty(); runs.pop_back()) {
                runs.back().each_word([&](u64 word, u64 bits) {
                    left |= bits & ~(chunk_.used[word].written | (chunk_.used[word].read & reads_count));
                });
                if (left) return;
            }
            runs.shrink_to_fit();
        };
        if (earlier.last_stamp < ledger.floor()) return;
        if (!earlier.reads.empty()) mark_reads();
        drop(earlier.reads, ~0ul), drop(earlier.writes, 0);
    }

    void give_values(Span span) {
        const auto give = [&](u32 low, u32 high) {
            if (!has_blank(chunk_, low, high)) return;
            visit(chunk_, low, high - low,
                  [](Spot spot) { store(spot.cell.write, spot.cell.write & ~blank); });
        };
        for (u32 page = span.low >> page_shift; page << page_shift < span.high; ++page) {
            if (is_page_valued(page) && chunk_.pages[page].is_valued) continue;
            const u32 end = (page + 1) << page_shift;
            // The next byte from `at` on that is written, or that is not.
            const auto next = [&](u32 at, u64 flip) {
                for (; at < end; at = (at | 63) + 1) {
                    if (const u64 bits = (chunk_.used[at / 64].written ^ flip) >> at % 64)
                        return at + __builtin_ctzl(bits);
                }
                return end;
            };
            for (u32 low, high = page << page_shift; (low = next(high, 0)) < end;)
                give(low, high = next(low, ~0ul));
        }
    }

    Chunk& chunk_;
    BriefLock lock_;
    std::vector<User> users_;    // those that no other is known to follow
    std::vector<Summary> kept_;  // each follows the one before
    // Of the last of those, which Chunk::used is for.
    bool is_open_ = false;
    std::vector<Open> claims_[2];  // by whether they write
    u64 marked_reads_ = 0;
    std::vector<Seen> seen_;
    Crowds crowds_;
    u64 listed_ = 0;    // items
    Span valued_ = {};  // some bytes that had values before it
};

// For an operation that is about to use the cells.
GPUABSTRACT_QUICK_ Chunk& with_cells(Chunk& chunk, const Operation& operation) {
    if (load(chunk.cells_serial) != operation.serial) Summaries::of(chunk).yield_to(operation);
    return chunk;
}

// Makes the memory as if `write` were all that ever happened to it.
inline void reset(Range range, Access write) {
    shadow.each_chunk(range, [&](Chunk& chunk, u32 offset, u32 size) {
        Summaries::of(chunk).reset({offset, offset + size}, write);
    });
}

// For a range that has been reset, and shares its chunks with nothing.
inline void recycle(Range range) {
    shadow.each_chunk(range, [](Chunk& chunk, u32, u32) { Summaries::of(chunk).recycle(); });
    shadow.recycle(range);
}

}  // namespace gpuabstract::checks
