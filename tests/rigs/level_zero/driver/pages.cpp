#include "pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int READ_WRITE = PROT_READ | PROT_WRITE;
constexpr int ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

static char* map(void* address, size_t size, int protection, int flags, int file = -1) {
    void* start = mmap(address, size, protection, flags | (address ? MAP_FIXED : 0), file, 0);
    if (start == MAP_FAILED) throw Status{ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY};
    return static_cast<char*>(start);
}

Pages::Pages(size_t size) : start(map(nullptr, size, READ_WRITE, ANONYMOUS)), size(size) {
    if (size >= 1 << 30) madvise(start, size, MADV_HUGEPAGE);  // faults would take most of a fill's time
}

Pages::Pages(const Ticket& ticket) : size(ticket.size) {
    std::string path = "/proc/" + std::to_string(ticket.process) + "/fd/" + std::to_string(ticket.file);
    file = open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) throw Status{ZE_RESULT_ERROR_INVALID_ARGUMENT};
    start = map(nullptr, size, READ_WRITE, MAP_SHARED, file);
}

std::unique_ptr<Pages> Pages::of_file(int file) {
    struct stat facts;
    if (fstat(file, &facts) != 0) return nullptr;
    void* start = mmap(nullptr, facts.st_size, READ_WRITE, MAP_SHARED, file, 0);
    if (start == MAP_FAILED) return nullptr;
    return std::unique_ptr<Pages>(new Pages(static_cast<char*>(start), facts.st_size));
}

Pages::~Pages() {
    munmap(start, size);
    if (file >= 0) close(file);
}

// The pages move into a file only now: a descriptor for every allocation would be too many.
Pages::Ticket Pages::share() {
    if (file < 0) {
        file = memfd_create("level-zero-ipc", MFD_CLOEXEC);
        if (write(file, start, size) != ssize_t(size)) throw Status{ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY};
        map(start, size, READ_WRITE, MAP_SHARED, file);
    }
    return {getpid(), file, size};
}

void Pages::forbid() {
    map(start, size, PROT_NONE, ANONYMOUS);
    if (file >= 0) close(file);
    file = -1;
}
