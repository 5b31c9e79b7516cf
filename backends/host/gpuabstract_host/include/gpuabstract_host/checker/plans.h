// Surveys as many of a launch's blocks at once as behave alike, and keeps the result for the batches to come.
#pragma once

#include "origins.h"

namespace gpuabstract::checks {

// As check_locals, but as if all the local variables were there all the time.
inline bool keep_to_locals(const Agent& a) {
    if (a.survey.locals.empty()) return true;
    for (const Sweep& sweep : a.survey.sweeps.all) {
        const Derivation* derivation = derivation_at(a, sweep.place, sweep.kind());
        // It may have left its variable altogether.
        if (derivation && derivation->mark && !variable_behind(a, sweep.place, sweep.kind())) return false;
    }
    for (const OwnBytes& access : a.survey.local_accesses) {
        const Derivation* derivation =
            derivation_at(a, access.place, access.hook == Step::write ? writes : reads);
        for (const OwnBytes& local : a.survey.locals) {
            const bool is_near =
                end_of(access) > local.start - local_gap && access.start < end_of(local) + local_gap;
            const bool is_held =
                local.hook == Step::mark_local ? derivation && derivation->mark == local.place : is_near;
            if (is_held && !holds(local, access.start, access.size)) return false;
        }
    }
    return true;
}

// Subscripts may share a limit with a shorter array. They need none where each access is held to one array.
inline bool run_survey(Agent& a, const Call& call) {
    const auto is_held = [&](const Sweep& sweep) {
        const Argument* argument = argument_behind(a, sweep.place, sweep.kind());
        return argument ? *argument->name != 0 : variable_behind(a, sweep.place, sweep.kind()) != nullptr;
    };
    Survey& survey = a.survey;
    if (!survey.run(call)) return false;
    if (!survey.ignores_limits || std::all_of(survey.sweeps.all.begin(), survey.sweeps.all.end(), is_held))
        return true;
    return survey.ignores_limits = false, survey.run(call);
}

// For up to so many blocks from the present one on. It goes piece by piece, until all threads are covered.
inline std::optional<Plan> make_plan(Agent& a, const Call& call, u32 blocks, u32 rows) {
    constexpr u32 most_cuts = 24;
    const u32 *index = a.indices.blockIdx, *size = a.indices.blockDim;
    Plan plan = {{index[0], index[1], index[2]}, blocks, rows};
    Survey& survey = a.survey;
    survey.offcuts = {{{}, {int(size[0]), int(size[1]), int(size[2])}}};
    survey.cuts_left = most_cuts, survey.spans_rows = rows > 1;
    while (!survey.offcuts.empty()) {
        survey.piece = survey.offcuts.back(), survey.offcuts.pop_back();
        std::array<int, axis_count>& counts = survey.piece.counts;
        std::fill(counts.begin() + along_turns, counts.end(), 1);
        counts[along_blocks] = plan.blocks, counts[along_block_rows] = plan.rows;
        if (!run_survey(a, call) || !keep_to_locals(a)) return {};
        plan.blocks = counts[along_blocks], plan.rows = counts[along_block_rows];
        plan.itineraries.push_back({survey.piece, survey.sweeps.all, survey.vetoes, survey.terms});
    }
    return plan;
}

// The one that has the present block, or null.
inline Plan* find_plan(Agent& a, const Call& call) {
    constexpr u32 most_plans = 16, modest_blocks = 256;
    const u32 *index = a.indices.blockIdx, *grid = a.indices.gridDim;
    for (Plan& plan : a.plans) {
        if (index[0] - plan.first[0] < plan.blocks && index[1] - plan.first[1] < plan.rows &&
            index[2] == plan.first[2])
            return &plan;
    }
    std::optional<Plan> plan;
    const bool is_modest = grid[0] - index[0] <= modest_blocks && grid[1] - index[1] == 1;
    if (!a.plans_modestly && !is_modest) plan = make_plan(a, call, grid[0] - index[0], grid[1] - index[1]);
    // A value may not be affine in blockIdx.y, or may overflow in a block that is far off.
    if (!plan) {
        plan = make_plan(a, call, std::min(grid[0] - index[0], modest_blocks), 1);
        if (!plan) return nullptr;
        a.plans_modestly |= !is_modest;
    }
    if (a.plans.size() == most_plans) a.plans.erase(a.plans.begin());
    return &a.plans.emplace_back(std::move(*plan));
}

}  // namespace gpuabstract::checks
