// The parts of printf that OpenCL's lacks, for translator/printf.py.
#pragma once

template <class... Values> __device__ int gpuabstract_printf(const char* format, Values... values);

static __device__ unsigned& is_printing() {
    static unsigned word;
    return word;
}

// The lanes of a warp cannot wait for one another, so only the first of `lanes` asks for its turn.
extern "C" __device__ bool gpuabstract_start_printing(unsigned lanes) {
    if (lane() != __builtin_ctz(lanes)) return false;
    while (compare_and_swap(&is_printing(), 0, 1)) {}
    return true;
}

// Returns the lanes that are left.
extern "C" __device__ unsigned gpuabstract_end_printing(unsigned lanes) {
    const unsigned first = __builtin_ctz(lanes);
    if (lane() == first) compare_and_swap(&is_printing(), 1, 0);
    return lanes & ballot(lane() != first);
}

extern "C" __device__ void gpuabstract_print_string(const char* text, int width, int precision,
                                                    bool is_left) {
    if (!text) text = "(null)";
    int length = 0;
    while (length != precision && text[length]) length++;
    const int size = width < 0 ? -width : width;
    const int before = is_left || width < 0 || size < length ? 0 : size - length;
    for (int at = -before; at < length || at < size - before; at++) {
        gpuabstract_printf("%c", at < 0 || at >= length ? ' ' : +text[at]);
    }
}

// A format that has no arguments.
extern "C" __device__ void gpuabstract_print_format(const char* text) {
    for (; *text; text += text[0] == '%' && text[1] == '%' ? 2 : 1) gpuabstract_printf("%c", +*text);
}
