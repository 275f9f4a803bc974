/* Intersection, difference and overlap of theta sketches. */
#include "core/theta.h"

#include "core/kernels.h"
#include "core/sorted.h"

static bool is_empty_set(const Sketch *sketch)
{
    return sketch->count == 0 && sketch->ceiling == NO_CEILING;
}

/* Keeps those of a's sample that are in b's (`common`), or that are not. */
static Overlap filter(Sketch *a, Sketch *b, bool common, const SketchMeta *meta)
{
    bool gives_nothing = is_empty_set(a) || (common && is_empty_set(b));

    sketch_settle(a);
    sketch_settle(b);
    a->ceiling = LESSER(a->ceiling, b->ceiling);

    Overlap overlap = {sorted_count_up_to(a->hashes, a->count, a->ceiling),
                       sorted_count_up_to(b->hashes, b->count, a->ceiling), 0};
    size_t kept = common ? 0 : overlap.a;

    if (overlap.a > 0 && overlap.b > 0)
        kept = kernels->filter_set(a->hashes, overlap.a, b->hashes, overlap.b, common, a->hashes);
    overlap.both = common ? kept : overlap.a - kept;
    a->meta = *meta;
    a->count = a->sorted = (uint32_t)kept;
    a->index_bits = 0;
    if (gives_nothing || is_empty_set(a))
        sketch_clear(a);
    return overlap;
}

Overlap theta_overlap(Sketch *into, Sketch *other)
{
    SketchMeta meta = meta_meet(&into->meta, &other->meta);

    return filter(into, other, true, &meta);
}

void theta_intersect(Sketch *into, Sketch *other)
{
    theta_overlap(into, other);
}

void theta_subtract(Sketch *into, Sketch *other)
{
    /* The result is part of the first set, so it needs that one's size. */
    filter(into, other, false, &into->meta);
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
