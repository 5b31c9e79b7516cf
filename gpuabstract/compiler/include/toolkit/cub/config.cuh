#pragma once

#include <cub/util_arch.cuh>
#include <cub/version.cuh>
