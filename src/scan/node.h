/*
 * The plan node, as the planner and the executor agree on it.
 *
 * Its custom_scan_tlist holds the outputs (group keys and partial aggregates), then the conditions,
 * marked resjunk, all in terms of the table's own columns.
 */
#ifndef SKETCH_NODE_H
#define SKETCH_NODE_H

#include "compat.h"

#include "nodes/extensible.h"

#define SCAN_NAME "SketchScan"

extern const CustomScanMethods scan_plan_methods;

#endif
