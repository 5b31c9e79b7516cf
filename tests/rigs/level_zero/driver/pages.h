// Mapped pages that can be shared with another process. Memory and event pools are made of them.
#pragma once

#include "rig.h"

class Pages {
public:
    // What fits in an IPC handle.
    struct Ticket {
        int process;
        int file;
        size_t size;
    };

    explicit Pages(size_t size);  // zeroed
    explicit Pages(const Ticket& ticket);
    Pages(const Pages&) = delete;
    ~Pages();

    static std::unique_ptr<Pages> of_file(int file);  // all of it, or null; it keeps no descriptor

    Ticket share();
    void forbid();  // frees the contents but keeps the addresses, so that any access faults

    char* start;
    const size_t size;

private:
    Pages(char* start, size_t size) : start(start), size(size) {}

    int file = -1;
};

constexpr size_t TICKET_OFFSET = 28;  // where Intel's driver names the process in a pool's handle

template <class IpcHandle>
Pages::Ticket read_ticket(const IpcHandle& handle) {
    Pages::Ticket ticket;
    memcpy(&ticket, handle.data + TICKET_OFFSET, sizeof ticket);
    return ticket;
}

template <class IpcHandle>
void write_ticket(IpcHandle* handle, const Pages::Ticket& ticket) {
    *handle = {};
    memcpy(handle->data + TICKET_OFFSET, &ticket, sizeof ticket);
}
