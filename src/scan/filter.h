/*
 * Conditions over a batch. They run in the planner's order, each on the rows that the last one
 * left, so no condition sees a row that it would not see in an ordinary scan. Row security relies
 * on that.
 */
#ifndef SKETCH_FILTER_H
#define SKETCH_FILTER_H

#include "scan/operand.h"

/* From a list of conditions, all of which must hold. */
List *filters_create(List *conditions, Source *source);
void filters_apply(List *filters, Source *source, Selection *selection);
void filters_rescan(List *filters);

#endif
