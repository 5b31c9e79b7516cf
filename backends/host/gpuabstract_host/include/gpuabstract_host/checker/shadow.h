// Remembers the latest accesses to memory.
//
// A cell stands for a page, until something touches only a part of that. Then it is divided into cells
// for words, and those likewise into cells for bytes. So a large fill costs little, and so do whole words.
#pragma once

#include <vector>

#include "stamps.h"

namespace gpuabstract::checks {

struct Cell {
    Access write;  // the latest plain one
    Access read;   // the first of those since then that are not ordered among themselves
};

// Flags of Cell::write. A word's is 0 until its page is divided.
constexpr Access blank = 1ul << 63;    // it has no value
constexpr Access agreed = 1ul << 62;   // others wrote the same value, unordered
constexpr Access divided = 1ul << 61;  // the whole of it; see the finer cells
constexpr Access dividing = divided | 1, long_ago = 1;

// Flags of Cell::read, which say what its Extra holds.
constexpr Access has_update = 1ul << 63;
constexpr Access company = 3ul << 61;     // one of:
constexpr Access has_more = 1ul << 61;    // a read or 0, and perhaps reads in layers
constexpr Access is_paired = 2ul << 61;   // the same, and the read came after the cell's, in its block
constexpr Access is_crowded = 3ul << 61;  // the same, and the read is of another block of the launch

// Apart from the cells, so that most memory never pays for it.
struct Extra {
    Access read;
    Access update;  // a volatile or atomic write
};

constexpr u32 page_shift = 12, word_shift = 2, chunk_shift = 20;
constexpr u64 page_bytes = 1 << page_shift, chunk_bytes = 1 << chunk_shift;

// One stream's accesses to a page that had to make way for those of a stream that it is not ordered with.
struct Layer {
    Layer* next;
    u64 stream;
    u64 latest;  // stamp
    u32 shift;   // of the cells that they came from
    bool has_updates;
    Access accesses[];
};

struct Page {
    Layer* layers;
    bool is_exposed;      // to writes that the checker does not see
    bool is_valued;       // no cell of it is blank
    u64 searched_serial;  // of the latest operation to look for such a cell
};

// A bit for each of 64 bytes.
struct Used {
    u64 read, written;
};

class Summaries;

struct Chunk {
    template <class T> struct Levels {
        T pages[chunk_bytes >> page_shift], words[chunk_bytes >> word_shift], bytes[chunk_bytes];
    };

    Summaries* summaries;  // accesses that are not in the cells
    u64 cells_serial;      // of an operation for which the cells have all that it may race with
    Page pages[chunk_bytes >> page_shift];
    Used used[chunk_bytes / 64];  // by the open summary
    Levels<Cell> cells;
    Levels<Extra> extras;
};

GPUABSTRACT_QUICK_ Extra& extra_of(Cell& cell) {
    return *reinterpret_cast<Extra*>(reinterpret_cast<char*>(&cell) + sizeof(Chunk::Levels<Cell>));
}

// A cell, and the bytes that it stands for.
struct Spot {
    Cell& cell;
    Page& page;
    u32 offset;  // in the chunk
    u32 shift;

    u64 size() const { return 1ul << shift; }
};

inline void divide(Cell& cell, Cell* parts, u32 count) {
    for (Access write; (write = load(cell.write)) != divided;) {
        if (write == dividing || !replace(cell.write, write, dividing)) {
            sched_yield();
            continue;
        }
        const Access read = load(cell.read);
        for (Cell* part = parts; part < parts + count; ++part) {
            if (read & flag_bits) extra_of(*part) = extra_of(cell);
            part->read = read;
            store(part->write, write ? write : long_ago);
        }
        store(cell.write, divided);
    }
}

// Calls `look` with the Spots that make up these bytes of the chunk.
template <class Look> GPUABSTRACT_QUICK_ void visit(Chunk& chunk, u32 offset, u64 size, Look look) {
    for (const u32 end = offset + size; offset < end;) {
        u32 shift = page_shift;
        Cell* cell = &chunk.cells.pages[offset >> page_shift];
        const auto descend = [&](Cell* level, u32 finer) {
            const bool is_divided = load(cell->write) & divided;
            if (!is_divided && offset % (1 << shift) == 0 && end - offset >= 1u << shift) return false;
            if (load(cell->write) != divided)
                divide(*cell, level + (offset >> shift << shift >> finer), 1 << (shift - finer));
            cell = level + (offset >> finer), shift = finer;
            return true;
        };
        descend(chunk.cells.words, word_shift) && descend(chunk.cells.bytes, 0);
        look(Spot{*cell, chunk.pages[offset >> page_shift], offset, shift});
        offset += 1 << shift;
    }
}

// Of those that have any of these bytes. Unlike `visit`, this divides none.
template <class Test> GPUABSTRACT_QUICK_ bool all_cells(Chunk& chunk, u32 offset, u32 end, Test test) {
    while (offset < end) {
        u32 shift = page_shift;
        Cell* cell = &chunk.cells.pages[offset >> shift];
        if (load(cell->write) & divided) cell = &chunk.cells.words[offset >> (shift = word_shift)];
        if (load(cell->write) & divided) cell = &chunk.cells.bytes[offset >> (shift = 0)];
        if (!test(*cell)) return false;
        offset = ((offset >> shift) + 1) << shift;
    }
    return true;
}

// For bytes of one page.
inline bool has_blank(Chunk& chunk, u32 offset, u32 end) {
    if (load(chunk.cells.pages[offset >> page_shift].write) == divided) {
        Access all = 0;
        for (u64 word = offset >> word_shift, last = (end - 1) >> word_shift; word <= last; ++word)
            all |= chunk.cells.words[word].write;
        if (!(all & divided)) return all & blank;
    }
    return !all_cells(chunk, offset, end, [](const Cell& cell) { return !(load(cell.write) & blank); });
}

// Makes these bytes of the chunk as if `write` were all that ever happened to them.
inline void reset(Chunk& chunk, u32 offset, u32 size, Access write) {
    const u32 end = offset + size;
    const u32 first_page = (offset + page_bytes - 1) >> page_shift, end_page = end >> page_shift;
    const auto reset_part = [&](u32 from, u32 to) {
        const Cell& page = chunk.cells.pages[from >> page_shift];
        if (from < to && (page.write || page.read || write != long_ago))
            visit(chunk, from, to - from,
                  [&](Spot spot) { spot.cell = {write, 0}, spot.page.is_valued = false; });
    };
    if (first_page > end_page) return reset_part(offset, end);
    reset_part(offset, first_page << page_shift);
    reset_part(end_page << page_shift, end);
    bool has_parts = false;
    for (u32 page = first_page; page < end_page; ++page) {
        has_parts |= chunk.cells.pages[page].write == divided;
        chunk.cells.pages[page] = {write == long_ago ? 0 : write, 0};
        while (Layer* layer = chunk.pages[page].layers)
            chunk.pages[page].layers = layer->next, operator delete(layer);
        chunk.pages[page] = {};
    }
    const auto erase_parts = [&](auto& levels) {
        const u32 low = first_page << page_shift, high = end_page << page_shift;
        erase(levels.words + (low >> word_shift), levels.words + (high >> word_shift));
        erase(levels.bytes + low, levels.bytes + high);
    };
    if (has_parts) erase_parts(chunk.cells), erase_parts(chunk.extras);
}

// The chunks for the whole address space. None is ever unmapped, so a kernel's stale pointer finds one.
class Shadow {
public:
    static constexpr u64 address_limit = 1ul << 48;

    void open() { chunks_ = reserve<Chunk*>(address_limit >> chunk_shift); }

    Chunk* known_chunk_at(u64 address) { return load(chunks_[address >> chunk_shift]); }

    Chunk& chunk_at(u64 address) {
        Chunk* known = known_chunk_at(address);
        return known ? *known : add_chunk_at(address);
    }

    __attribute__((noinline)) Chunk& add_chunk_at(u64 address) {
        Chunk*& chunk = chunks_[address >> chunk_shift];
        const std::lock_guard guard(lock_);
        if (chunk) return *chunk;
        if (spare_.empty()) {  // many at once, as a process may have only so many mappings
            Chunk* many = reserve<Chunk>(32);
            for (int i = 0; i < 32; ++i) spare_.push_back(many + i);
        }
        store(chunk, spare_.back());
        spare_.pop_back();
        return *chunk;
    }

    // Calls `look` with each chunk of the range, and the offset and size of the range's part of it.
    template <class Look> void each_chunk(Range range, Look look) {
        for (u64 address = range.start; address < end_of(range);) {
            const u32 offset = address % chunk_bytes,
                      size = std::min(chunk_bytes - offset, end_of(range) - address);
            look(chunk_at(address), offset, size);
            address += size;
        }
    }

    void recycle(Range range) {
        const std::lock_guard guard(lock_);
        for (u64 index = range.start >> chunk_shift; index <= (end_of(range) - 1) >> chunk_shift; ++index) {
            if (chunks_[index]) spare_.push_back(chunks_[index]);
            store(chunks_[index], nullptr);
        }
    }

private:
    Chunk** chunks_;
    std::mutex lock_;
    std::vector<Chunk*> spare_;
};

inline Shadow& shadow = *new Shadow;

}  // namespace gpuabstract::checks
