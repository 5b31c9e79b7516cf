#pragma once
#include <gpuabstract/std/common.h>

#include <gpuabstract/begin.h>
#include <gpuabstract/std/strings.h>
#include <gpuabstract/end.h>
