/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_ANALYZE_GRAPH_CYCLES_H
#define PERFSF_ANALYZE_GRAPH_CYCLES_H

#include "util/analyze/graph/cost-graph.h"

/*
 * For each function of a KEY_FUNCTION graph, one member of its strongly connected component, the
 * same for all members. Free the result; NULL when memory runs out.
 */
u32 *cost_graph__components(const struct cost_graph *graph);

#endif
