/* Intersection, difference and overlap of theta sketches. */
#include "core/theta.h"

#include "core/kernels.h"
#include "core/sorted.h"

static bool is_empty_set(const Sketch *sketch)
{
    return sketch->count == 0 && sketch->ceiling == NO_CEILING;
}

/* Makes the list of `result` those of a's sample that are in b's (`common`), or that are not. */
static Overlap filter(Sketch *a, Sketch *b, bool common, Sketch *result)
{
    sketch_settle(a);
    sketch_settle(b);
    result->ceiling = LESSER(a->ceiling, b->ceiling);

    Overlap overlap = {sorted_count_up_to(a->hashes, a->count, result->ceiling),
                       sorted_count_up_to(b->hashes, b->count, result->ceiling), 0};
    uint64_t *out = sketch_start_list(result, overlap.a + KERNEL_SLACK / sizeof *out);
    size_t kept = common ? 0 : overlap.a;

    if (overlap.a > 0 && overlap.b > 0)
        kept = kernels->filter_set(a->hashes, overlap.a, b->hashes, overlap.b, common, out);
    else if (kept > 0)
        memcpy(out, a->hashes, kept * sizeof *out);
    result->count = result->sorted = (uint32_t)kept;
    overlap.both = common ? kept : overlap.a - kept;
    return overlap;
}

static void filter_in_place(Sketch *into, Sketch *other, bool common, const SketchMeta *meta)
{
    bool was_empty = is_empty_set(into) || (common && is_empty_set(other));
    Sketch result;

    sketch_init(&result, meta, into->pool);
    filter(into, other, common, &result);
    sketch_release(into);
    *into = result;
    if (was_empty || is_empty_set(into))
        sketch_clear(into);
}

void theta_intersect(Sketch *into, Sketch *other)
{
    SketchMeta meta = meta_meet(&into->meta, &other->meta);

    filter_in_place(into, other, true, &meta);
}

void theta_subtract(Sketch *into, Sketch *other)
{
    /* The result is part of the first set, so it needs that one's size. */
    SketchMeta meta = into->meta;

    filter_in_place(into, other, false, &meta);
}

Overlap theta_overlap(Sketch *a, Sketch *b)
{
    Sketch common;

    sketch_init(&common, &a->meta, NULL);

    Overlap overlap = filter(a, b, true, &common);

    sketch_release(&common);
    return overlap;
}

/*
 * Two disjoint exact sets intersect to the empty set, which stays exact whatever follows; but had a
 * sampled sketch come between them, the result would be a sample. So until the finish, an empty
 * result of inputs that were not empty is held as a sample with the highest possible threshold.
 */
static uint64_t provisional_ceiling(const SketchMeta *meta)
{
    return meta_max_hash(meta) - 1;
}

void theta_intersect_step(Sketch *into, Sketch *other)
{
    SketchMeta meta = meta_meet(&into->meta, &other->meta);
    bool had_empty_input = is_empty_set(into) || is_empty_set(other);

    theta_intersect(into, other);
    if (is_empty_set(into) && !had_empty_input) {
        into->meta = meta;
        into->ceiling = provisional_ceiling(&meta);
    }
}

void theta_intersect_finish(Sketch *sketch)
{
    if (sketch->count == 0 && sketch->ceiling == provisional_ceiling(&sketch->meta))
        sketch_clear(sketch);
}
