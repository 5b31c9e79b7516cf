// NVRTC cannot compile the real one.
#include <toolkit/cuda.h>
