// The checker's library: the functions that checker/native.py calls. Each returns whether it had the memory.

#include "launches.h"
#include "transfers.h"

using namespace gpuabstract::checks;

template <class Action> static bool attempt(Action action) try {
    action();
    return true;
} catch (const std::bad_alloc&) {
    return false;
}

#define GPUABSTRACT_EXPORT_ extern "C" __attribute__((visibility("default"))) bool

GPUABSTRACT_EXPORT_ checker_open() {
    return attempt([] { ledger.open(), shadow.open(); });
}

GPUABSTRACT_EXPORT_ checker_connect(Hooks* hooks) { return *hooks = checking_hooks(), true; }

GPUABSTRACT_EXPORT_ checker_size_sites(u64 image_size, u64* size) {
    return *size = Sites::bytes_for(image_size), true;
}

GPUABSTRACT_EXPORT_ checker_add(u64 start, u64 size, Origin origin) {
    return attempt([&] { regions.add({{start, size}, origin}); });
}

GPUABSTRACT_EXPORT_ checker_remove(u64 start, u64 size, Origin origin) {
    return attempt([&] { regions.remove({{start, size}, origin}); });
}

GPUABSTRACT_EXPORT_ checker_expose(u64 address) {
    const Region region = regions.at(address);
    return region.origin != Origin::buffer || attempt([&] {
        shadow.each_chunk(region, [](Chunk& chunk, u32 offset, u32 size) {
            for (u32 page = offset >> page_shift; page <= (offset + size - 1) >> page_shift; ++page)
                store(chunk.pages[page].is_exposed, true);
        });
    });
}

GPUABSTRACT_EXPORT_ checker_start(Operation* operation) {
    return attempt([&] { operation->work = ledger.start(*operation); });
}

GPUABSTRACT_EXPORT_ checker_transfer(Operation* operation, const Transfer* transfer) {
    Agent* agent = own_agent();
    return agent && attempt([&] { TransferCheck(*agent, *operation, *transfer); });
}

GPUABSTRACT_EXPORT_ checker_forget(Work* work) { return ledger.forget(work), true; }

GPUABSTRACT_EXPORT_ checker_note_report(u64 latest_serial) {
    return store(latest_serial_at_report, latest_serial), true;
}
