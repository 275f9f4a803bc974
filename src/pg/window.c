/*
 * Aggregates over sketches in a sliding frame, at constant work a row.
 *
 * A union has no inverse, but PostgreSQL always removes the oldest row, so the frame is a queue.
 * Its newer rows, the back, are folded into one sketch as they come. For its older rows, the front,
 * a stack holds folds of ever more of them, from the newest; removing a row pops the stack, and
 * when the front runs out the back takes its place. The result joins the top with the back.
 *
 * A fold for each of n rows would take too much memory. The stack keeps one for every sqrt(n) rows,
 * and fills in those between when it gets there. So each row is read three times, and stored rows
 * are held as their TOAST pointers.
 */
#include "pg/entry.h"

#include <math.h>

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "core/estimate.h"
#include "core/theta.h"
#include "pg/checks.h"
#include "pg/datum.h"

/* The queue may use this much, or work_mem if that is more; then PostgreSQL recomputes frames. */
#define LEAST_BUDGET_KB (64 * 1024)

#define FIRST_CAPACITY 16

typedef struct Fold {
    Sketch sketch;
    size_t rows;
} Fold;

typedef struct Frame {
    SketchType type;
    SketchOperation operation;
    MemoryContext context;
    MemoryContext scratch;
    NullableDatum *rows; /* a ring, from `oldest`; NULL once the budget is spent */
    size_t capacity;
    size_t oldest;
    size_t count;
    Fold back;
    List *stack;
    size_t stride;
} Frame;

static NullableDatum *row_at(Frame *frame, size_t place)
{
    return &frame->rows[(frame->oldest + place) % frame->capacity];
}

static void fold_row(Frame *frame, Fold *fold, NullableDatum row)
{
    MemoryContext caller = MemoryContextSwitchTo(frame->scratch);

    CHECK_FOR_INTERRUPTS();
    if (fold->rows++ == 0)
        datum_load(row, frame->type, frame->context, &fold->sketch);
    else
        datum_apply(frame->operation, &fold->sketch, row);
    MemoryContextSwitchTo(caller);
    MemoryContextReset(frame->scratch);
}

static Frame *new_frame(MemoryContext context, SketchType type, SketchOperation operation)
{
    Frame *frame = MemoryContextAlloc(context, sizeof *frame);

    *frame = (Frame){
        .type = type,
        .operation = operation,
        .context = context,
        .scratch = AllocSetContextCreate(context, "sketch frame", ALLOCSET_DEFAULT_SIZES),
        .rows = MemoryContextAlloc(context, FIRST_CAPACITY * sizeof(NullableDatum)),
        .capacity = FIRST_CAPACITY,
    };
    return frame;
}

static bool within_budget(const Frame *frame)
{
    size_t budget = (size_t)Max(work_mem, LEAST_BUDGET_KB) * 1024;

    return MemoryContextMemAllocated(frame->context, false) <= budget;
}

static void remember_row(Frame *frame, NullableDatum row)
{
    if (!within_budget(frame)) {
        frame->rows = NULL;
        return;
    }
    if (frame->count == frame->capacity) {
        /* The part of the ring that wrapped around moves to the new half. */
        frame->rows = repalloc_huge(frame->rows, 2 * frame->capacity * sizeof row);
        memcpy(frame->rows + frame->capacity, frame->rows, frame->oldest * sizeof row);
        frame->capacity *= 2;
    }
    if (!row.isnull) {
        MemoryContext caller = MemoryContextSwitchTo(frame->context);
        struct varlena *value = (struct varlena *)DatumGetPointer(row.value);

        row.value = VARATT_IS_EXTERNAL_INDIRECT(value)
                        ? PointerGetDatum(PG_DETOAST_DATUM_COPY(row.value))
                        : datumCopy(row.value, false, -1);
        MemoryContextSwitchTo(caller);
    }
    *row_at(frame, frame->count++) = row;
}

static Datum add_row(FunctionCallInfo fcinfo, SketchType type, SketchOperation operation)
{
    Frame *frame = PG_ARGISNULL(0) ? new_frame(aggregate_context(fcinfo), type, operation)
                                   : (Frame *)PG_GETARG_POINTER(0);

    fold_row(frame, &frame->back, fcinfo->args[1]);
    if (frame->rows != NULL)
        remember_row(frame, fcinfo->args[1]);
    PG_RETURN_POINTER(frame);
}

SQL_FUNCTION_PAIR(frame_union)
{
    return add_row(fcinfo, type, sketch_union);
}

SQL_FUNCTION(theta_frame_intersection)
{
    return add_row(fcinfo, SKETCH_THETA, theta_intersect_step);
}

/* Pushes folds until the top one covers the whole front. Fails if they outgrow the budget. */
static bool cover_front(Frame *frame)
{
    size_t front = frame->count - frame->back.rows;
    Fold *top = frame->stack ? llast(frame->stack) : NULL;

    for (size_t covered = top ? top->rows : 0; covered < front; covered = top->rows) {
        size_t goal = covered + (front - covered > frame->stride ? frame->stride : 1);
        Fold *fold = MemoryContextAllocZero(frame->context, sizeof *fold);

        if (!within_budget(frame))
            return false;
        if (top != NULL) {
            sketch_copy(&fold->sketch, &top->sketch, (HostPool *)frame->context);
            fold->rows = covered;
        }
        while (fold->rows < goal)
            fold_row(frame, fold, *row_at(frame, front - 1 - fold->rows));
        sketch_settle(&fold->sketch);

        MemoryContext caller = MemoryContextSwitchTo(frame->context);

        frame->stack = lappend(frame->stack, top = fold);
        MemoryContextSwitchTo(caller);
    }
    return true;
}

/* NULL makes PostgreSQL build the frame anew. */
SQL_FUNCTION(frame_remove)
{
    Frame *frame = PG_ARGISNULL(0) ? NULL : (Frame *)PG_GETARG_POINTER(0);

    if (frame == NULL || frame->rows == NULL)
        PG_RETURN_NULL();
    if (!row_at(frame, 0)->isnull)
        pfree(DatumGetPointer(row_at(frame, 0)->value));
    frame->oldest = (frame->oldest + 1) % frame->capacity;
    frame->count--;
    if (frame->stack != NIL) {
        Fold *top = llast(frame->stack);

        sketch_release(&top->sketch);
        pfree(top);
        frame->stack = list_delete_last(frame->stack);
    } else {
        sketch_release(&frame->back.sketch);
        frame->back.rows = 0;
        frame->stride = (size_t)sqrt((double)frame->count) + 1;
    }
    if (!cover_front(frame))
        PG_RETURN_NULL();
    PG_RETURN_POINTER(frame);
}

static void frame_result(FunctionCallInfo fcinfo, SketchType type, Sketch *result)
{
    Frame *frame = PG_ARGISNULL(0) ? NULL : (Frame *)PG_GETARG_POINTER(0);

    sketch_init_blank(result, type, NULL);
    if (frame == NULL)
        return;
    if (frame->stack != NIL)
        sketch_copy(result, &((Fold *)llast(frame->stack))->sketch, NULL);
    if (frame->back.rows > 0) {
        sketch_settle(&frame->back.sketch);
        require_combinable(&result->meta, &frame->back.sketch.meta);
        if (frame->stack != NIL)
            frame->operation(result, &frame->back.sketch);
        else
            sketch_copy(result, &frame->back.sketch, NULL);
    }
    if (frame->operation == theta_intersect_step)
        theta_intersect_finish(result);
}

SQL_FUNCTION_PAIR(frame_final)
{
    Sketch result;

    frame_result(fcinfo, type, &result);

    Datum flat = datum_flat(&result);

    sketch_release(&result);
    return flat;
}

SQL_FUNCTION_PAIR(frame_count)
{
    Sketch result;

    frame_result(fcinfo, type, &result);

    int64 estimate = sketch_estimate(&result);

    sketch_release(&result);
    PG_RETURN_INT64(estimate);
}
