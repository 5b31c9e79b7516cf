// A header that host code and kernels share.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#define SIDES 4

#pragma pack(push, 1)
struct Packed {
    char tag;
    int value;
};
#pragma pack(pop)

struct Square {
    std::string label;
    int side = 0;

    explicit Square(const std::string& text) : label(text) {}
    virtual void draw() const { throw label; }
    std::vector<int> corners() const { return std::vector<int>(SIDES, side); }
    __host__ __device__ int perimeter() const;
    friend std::ostream& operator<<(std::ostream& out, const Square& square) { return out << square.label; }
};

__host__ __device__ inline int Square::perimeter() const { return SIDES * side; }

typedef struct {
    ssize_t count;
    FILE* log;
} Settings;
