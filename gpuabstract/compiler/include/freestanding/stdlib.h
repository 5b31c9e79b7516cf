#pragma once
// abs, malloc and free are the compiler's or the prelude's.
#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
