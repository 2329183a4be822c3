/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_ANALYZE_GRAPH_CYCLES_H
#define PERFSF_ANALYZE_GRAPH_CYCLES_H

#include "util/analyze/graph/cost-graph.h"

/*
 * Returns for each function of a KEY_FUNCTION graph the function that represents its strongly
 * connected component. The caller frees the result, which is NULL when memory runs out.
 */
u32 *cost_graph__components(const struct cost_graph *graph);

#endif
