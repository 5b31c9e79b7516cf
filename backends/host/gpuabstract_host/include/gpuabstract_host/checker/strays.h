// Subscripts that leave their own argument (../subscripts.h). One is a bug once its thread uses the item.
#pragma once

#include "claiming.h"

namespace gpuabstract::checks {

inline void set_limits(const Operation& operation, u64* limits) {
    std::fill_n(limits, limit_count, ~0ul);
    for (const Argument* each = operation.arguments; each != operation.arguments + operation.argument_count;
         ++each)
        limits[each->limit] = std::min(limits[each->limit], end_of(each->bounds) - each->address);
}

inline void straying(const char* name, u64 array, u64 item, u64 size) {
    Agent& a = *current;
    const Argument *first = a.operation->arguments, *end = first + a.operation->argument_count;
    // The kernel may have changed the parameter, or have a variable of the same name.
    const Argument* argument = std::find_if(
        first, end, [&](const Argument& each) { return each.address == array && !strcmp(each.name, name); });
    if (argument == end || holds(argument->bounds, item, size)) return;
    if (!a.strays.empty() && a.strays.back().thread != a.thread) a.strays.clear();
    if (a.strays.size() == Agent::most_strays) a.strays.erase(a.strays.begin());
    a.strays.push_back({{item, size}, argument, a.thread});
    // So that the access comes to open_window.
    stop_claiming(a);
    a.close_windows();
}

}  // namespace gpuabstract::checks
