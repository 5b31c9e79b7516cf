// Barriers and warp operations. translator/waits.py decides how a kernel carries them out.
#pragma once

__device__ __attribute__((const)) unsigned __spirv_BuiltInSubgroupLocalInvocationId();

extern "C" {
__device__ void gpuabstract_uses_warps();  // makes the kernel ask for sub-groups of 32
__device__ unsigned gpuabstract_shuffle(unsigned mask, unsigned word, unsigned source);
__device__ unsigned gpuabstract_ballot(unsigned mask, unsigned predicate);
__device__ void gpuabstract_sync_lanes(unsigned mask);
__device__ unsigned gpuabstract_active_lanes();
__device__ unsigned gpuabstract_lanes_in_step();  // like that, but waits for the lanes that spin further back
__device__ void gpuabstract_sync_block();
__device__ unsigned gpuabstract_count_in_block(unsigned amount);
}
