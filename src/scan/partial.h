/*
 * The aggregates that the node computes: ours over values, and built-in ones with a small exact
 * state, such as count, min and max, that often stand beside them.
 */
#ifndef SKETCH_PARTIAL_H
#define SKETCH_PARTIAL_H

#include "scan/operand.h"

typedef struct Partial Partial;

/* The group of each selected row of a batch, at the row's number. */
typedef struct RowGroups {
    char *only; /* set, perhaps in place of the rest, if they all have the same */
    char *of_row[BATCH_ROWS];
} RowGroups;

bool partial_is_supported(const Aggref *aggregate);

/* Its state goes at `*state_size` in each group, which then grows by the state's size. */
Partial *partial_create(const Aggref *aggregate, Source *source, size_t *state_size);
void partial_rescan(Partial *partial);

/* Starts a group's state, which will allocate in the current context. */
void partial_start(const Partial *partial, char *group);

/* Adds the batch's selected rows to their groups. */
void partial_advance(Partial *partial, Source *source, const RowGroups *groups);

/* The state in the form that the final aggregate takes. */
NullableDatum partial_result(const Partial *partial, char *group);

#endif
