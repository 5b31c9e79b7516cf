// Blocks, grids, tiles and coalesced groups.
#pragma once

#include <gpuabstract/begin.h>

#include <gpuabstract/groups/partitions.h>

#include <gpuabstract/end.h>
