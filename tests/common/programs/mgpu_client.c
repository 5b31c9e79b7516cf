// Calls the mgpu functions as compiled MLIR does, to test the loader on every backend.
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

void *mgpuStreamCreate(void), *mgpuMemAlloc(uint64_t, void *, uint8_t), *mgpuModuleLoad(const void *, size_t);
void mgpuStreamDestroy(void *), mgpuStreamSynchronize(void *), mgpuMemFree(void *, void *);
void mgpuMemcpy(void *, void *, size_t, void *), mgpuMemset16(void *, uint16_t, size_t, void *);
void mgpuMemHostRegisterMemRef(int64_t, void *, int64_t), mgpuSpMV(void);
void *mgpuModuleGetFunction(void *, const char *);
void mgpuLaunchKernel(void *, long, long, long, long, long, long, int, void *, void **, void **, size_t);
void mgpuLaunchKernelCooperative(void *, long, long, long, long, long, long, long, long, long, int, void *,
                                 void **, void **);

typedef struct {
    int16_t *allocated, *data;
    int64_t offset, size, stride;
} Vector;

// `corner` and `count_calls` are left out.
const char gpuabstract_mlir_types[] =
    "{\"fill\": \"(memref<?xi16>, i16)\", \"fill_carelessly\": \"(memref<?xi16>, i16)\","
    " \"fail_and_go_on\": \"(memref<4xi16>)\", \"interrupted\": \"(memref<?xi16>)\", \"spin\": \"(!llvm.ptr)\","
    " \"launch\": \"(!llvm.ptr, index, !llvm.ptr)\", \"launch_together\": \"(!llvm.ptr, index, i64, !llvm.ptr)\"}";

static void *stream, *scratch;
static int calls;

__attribute__((constructor)) static void start(void) {
    stream = mgpuStreamCreate();
    scratch = mgpuMemAlloc(1 << 20, stream, 0);
    if (getenv("CLIENT_BAD_MODULE")) mgpuModuleLoad("nonsense", 8);
#ifdef SPARSE
    mgpuSpMV();
#endif
}

__attribute__((destructor)) static void stop(void) {
    mgpuStreamDestroy(stream);  // and forgets the memory
    puts("destructor");
    fflush(stdout);
}

int count_calls(void) { return ++calls; }

void _mlir_ciface_fill(Vector *out, int16_t value) {
    mgpuMemset16(scratch, value, out->size, stream);
    mgpuMemcpy(out->data, scratch, 2 * out->size, stream);
    mgpuStreamSynchronize(stream);
}

// Neither waits nor unregisters.
void _mlir_ciface_fill_carelessly(Vector *out, int16_t value) {
    mgpuMemHostRegisterMemRef(1, out, 2);
    mgpuMemset16(out->data, value, out->size, mgpuStreamCreate());
}

double corner(float scale, double *allocated, double *data, int64_t offset, int64_t rows, int64_t columns,
              int64_t row_stride, int64_t column_stride, int8_t addend) {
    return scale * data[offset + (rows - 1) * row_stride + (columns - 1) * column_stride] + addend;
}

void _mlir_ciface_fail_and_go_on(Vector *out) {
    mgpuMemAlloc(1 << 20, stream, 0);
    mgpuMemFree((void *)8, stream);
    mgpuStreamSynchronize((void *)16);
    _mlir_ciface_fill(out, 1);
    volatile int16_t *shared = mgpuMemAlloc(1 << 20, 0, 1);
    shared[100000] = 5;
    out->data[0] = shared[100000];
}

void _mlir_ciface_interrupted(Vector *out) {
    raise(SIGINT);
    _mlir_ciface_fill(out, 1);
}

// Does not wait.
void launch(const char *image, size_t size, const char *name) {
    void *function = mgpuModuleGetFunction(mgpuModuleLoad(image, size), name);
    mgpuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, mgpuStreamCreate(), NULL, NULL, 0);
}

void launch_together(const char *image, size_t size, long cluster, int *out) {
    void *function = mgpuModuleGetFunction(mgpuModuleLoad(image, size), "together"), *params[] = {&out};
    mgpuLaunchKernelCooperative(function, 2, 1, 1, cluster, cluster, cluster, 3, 1, 1, 0, stream, params, NULL);
    mgpuStreamSynchronize(stream);
}

void spin(volatile int *state) {
    for (*state = 1; *state == 1;) mgpuStreamSynchronize(stream);
}
