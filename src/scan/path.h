/* The node's path over one table: whether it can run there, and what it costs. */
#ifndef SKETCH_PATH_H
#define SKETCH_PATH_H

#include "compat.h"

#include "nodes/pathnodes.h"

/* The keys among a partial target's expressions. */
List *target_keys(const PathTarget *target);

double estimate_groups(PlannerInfo *root, List *keys, double rows);

/* NULL where the node cannot run. With workers, the path is a partial one. */
Path *scan_path(PlannerInfo *root, RelOptInfo *table, PathTarget *target, int workers);

#endif
