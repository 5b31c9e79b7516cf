// The group of any kind, the block and the grid.
#pragma once

#include <cuda/atomic>
#include <cuda/std/type_traits>

#include "../ranks.h"

namespace gpuabstract::groups {

enum class Kind { lanes, block, grid };

// What makes a group. The last three are for lanes alone.
struct Members {
    Kind kind;
    LaneMask mask;
    unsigned meta_rank, meta_size;
};

struct Access {
    template <class Group> static GPUABSTRACT_DEVICE_ Members members(const Group& group) {
        return group.members_;
    }
};

GPUABSTRACT_DEVICE_ void require_cooperative_launch() {
    if (!is_cooperative()) trap();
}

}  // namespace gpuabstract::groups

namespace cooperative_groups {

class thread_group {
public:
    static constexpr cuda::thread_scope thread_scope = cuda::thread_scope_device;

    GPUABSTRACT_DEVICE_ explicit thread_group(gpuabstract::groups::Members members) : members_(members) {}

    GPUABSTRACT_DEVICE_ unsigned long long num_threads() const;
    GPUABSTRACT_DEVICE_ unsigned long long size() const { return num_threads(); }
    GPUABSTRACT_DEVICE_ unsigned long long thread_rank() const;
    GPUABSTRACT_DEVICE_ void sync(unsigned line = __builtin_LINE()) const;

protected:
    friend gpuabstract::groups::Access;
    using Kind = gpuabstract::groups::Kind;

    gpuabstract::groups::Members members_;
};

class thread_block : public thread_group {
public:
    static constexpr cuda::thread_scope thread_scope = cuda::thread_scope_block;
    struct arrival_token {};

    static GPUABSTRACT_DEVICE_ unsigned num_threads() { return gpuabstract::ranks::block_size(); }
    static GPUABSTRACT_DEVICE_ unsigned size() { return num_threads(); }
    static GPUABSTRACT_DEVICE_ unsigned thread_rank() { return gpuabstract::ranks::in_block(); }
    static GPUABSTRACT_DEVICE_ dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
    static GPUABSTRACT_DEVICE_ dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
    static GPUABSTRACT_DEVICE_ dim3 dim_threads() { return {blockDim.x, blockDim.y, blockDim.z}; }
    static GPUABSTRACT_DEVICE_ dim3 group_dim() { return dim_threads(); }

    static GPUABSTRACT_DEVICE_ void sync(unsigned line = __builtin_LINE()) { gpuabstract::sync_block(line); }
    GPUABSTRACT_DEVICE_ arrival_token barrier_arrive() const { return {}; }
    GPUABSTRACT_DEVICE_ void barrier_wait(arrival_token&&, unsigned line = __builtin_LINE()) const {
        sync(line);
    }

private:
    friend __device__ thread_block this_thread_block();
    GPUABSTRACT_DEVICE_ thread_block() : thread_group({Kind::block, 0, 0, 1}) {}
};

GPUABSTRACT_DEVICE_ thread_block this_thread_block() { return {}; }

class grid_group : public thread_group {
public:
    using arrival_token = unsigned;

    static GPUABSTRACT_DEVICE_ dim3 dim_blocks() { return {gridDim.x, gridDim.y, gridDim.z}; }
    static GPUABSTRACT_DEVICE_ dim3 group_dim() { return dim_blocks(); }
    static GPUABSTRACT_DEVICE_ dim3 block_index() { return thread_block::group_index(); }
    static GPUABSTRACT_DEVICE_ unsigned long long num_blocks() {
        return 1ull * gridDim.x * gridDim.y * gridDim.z;
    }
    static GPUABSTRACT_DEVICE_ unsigned long long block_rank() {
        return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z);
    }

    static GPUABSTRACT_DEVICE_ dim3 dim_threads() {
        return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
    }
    static GPUABSTRACT_DEVICE_ dim3 thread_index() {
        return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                blockIdx.z * blockDim.z + threadIdx.z};
    }
    static GPUABSTRACT_DEVICE_ unsigned long long num_threads() {
        return num_blocks() * thread_block::size();
    }
    static GPUABSTRACT_DEVICE_ unsigned long long size() { return num_threads(); }
    static GPUABSTRACT_DEVICE_ unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }

    GPUABSTRACT_DEVICE_ bool is_valid() const { return gpuabstract::is_cooperative(); }
    GPUABSTRACT_DEVICE_ void sync(unsigned line = __builtin_LINE()) const {
        gpuabstract::groups::require_cooperative_launch();
        gpuabstract::sync_grid(line);
    }
    // Blocks meet at the wait, which is later than they need to.
    GPUABSTRACT_DEVICE_ arrival_token barrier_arrive(unsigned line = __builtin_LINE()) const {
        gpuabstract::groups::require_cooperative_launch();
        gpuabstract::sync_block(line);
        return 0;
    }
    GPUABSTRACT_DEVICE_ void barrier_wait(arrival_token&&, unsigned line = __builtin_LINE()) const {
        sync(line);
    }

private:
    friend __device__ grid_group this_grid();
    GPUABSTRACT_DEVICE_ grid_group() : thread_group({Kind::grid, 0, 0, 1}) {}
};

GPUABSTRACT_DEVICE_ grid_group this_grid() { return {}; }

GPUABSTRACT_DEVICE_ unsigned long long thread_group::num_threads() const {
    if (members_.kind == Kind::lanes) return gpuabstract::ranks::count(members_.mask);
    return members_.kind == Kind::block ? thread_block::size() : grid_group::size();
}

GPUABSTRACT_DEVICE_ unsigned long long thread_group::thread_rank() const {
    if (members_.kind == Kind::lanes) return gpuabstract::ranks::among(members_.mask);
    return members_.kind == Kind::block ? thread_block::thread_rank() : grid_group::thread_rank();
}

GPUABSTRACT_DEVICE_ void thread_group::sync(unsigned line) const {
    if (members_.kind == Kind::lanes) gpuabstract::sync_lanes(members_.mask);
    else if (members_.kind == Kind::block) thread_block::sync(line);
    else this_grid().sync(line);
}

template <class Group> GPUABSTRACT_DEVICE_ void sync(const Group& group) { group.sync(); }
GPUABSTRACT_DEVICE_ void sync(const thread_block& block, unsigned line = __builtin_LINE()) {
    block.sync(line);
}

template <class Group>
GPUABSTRACT_DEVICE_ auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
    return group.thread_rank();
}
template <class Group>
GPUABSTRACT_DEVICE_ auto group_size(const Group& group) -> decltype(group.num_threads()) {
    return group.num_threads();
}

template <class Group, class Function, class... Arguments>
GPUABSTRACT_DEVICE_ void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
    if (group.thread_rank() == 0) static_cast<Function&&>(function)(static_cast<Arguments&&>(arguments)...);
}

}  // namespace cooperative_groups
