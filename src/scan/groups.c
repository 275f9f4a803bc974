/* An open-addressing table from keys to groups, probed a batch at a time. */
#include "scan/groups.h"

#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "core/hash.h"

#define FIRST_SLOTS 256

/* Past this many groups the table is out of cache, and prefetching pays. */
#define CACHED_GROUPS 4096

#define GOLDEN_RATIO UINT64CONST(0x9e3779b97f4a7c15)
#define NULL_KEY     UINT64CONST(0x6a09e667f3bcc908)

typedef struct GroupSlot {
    uint32 hash;
    uint32 number; /* one more than the group's; 0 in a free slot */
} GroupSlot;

void groups_init(Groups *groups, List *keys, List *partials, size_t state_size, Source *source)
{
    *groups = (Groups){
        .context =
            AllocSetContextCreate(CurrentMemoryContext, "sketch groups", ALLOCSET_SMALL_SIZES),
        .key_count = list_length(keys),
        .keys = palloc(list_length(keys) * sizeof(Operand)),
        .partials = partials,
        .state_size = state_size,
        .group_size = state_size + list_length(keys) * sizeof(NullableDatum),
    };
    for (int k = 0; k < groups->key_count; k++)
        operand_init(&groups->keys[k], list_nth(keys, k), source);
}

void groups_clear(Groups *groups)
{
    MemoryContextReset(groups->context);
    groups->count = 0;
    groups->slots = NULL;
    groups->blocks = NULL;
}

void groups_release_before(Groups *groups, uint32 number)
{
    if (groups->slots != NULL)
        pfree(groups->slots);
    groups->slots = NULL;
    if (number > 0 && number % BLOCK_GROUPS == 0)
        MemoryContextDelete(groups->blocks[number / BLOCK_GROUPS - 1].context);
}

static void add_block(Groups *groups)
{
    size_t number = groups->count / BLOCK_GROUPS;
    size_t capacity = groups->key_count > 0 ? BLOCK_GROUPS : 1;

    groups->blocks = number == 0 ? MemoryContextAlloc(groups->context, sizeof(GroupBlock))
                                 : repalloc(groups->blocks, (number + 1) * sizeof(GroupBlock));

    GroupBlock *block = &groups->blocks[number];

    /* Blocks that are one piece each leave, when freed, a hole that the final aggregate can use. */
    Size piece =
        number == 0 ? ALLOCSET_DEFAULT_INITSIZE : (Size)Min(Max(work_mem / 64, 8), 512) * 1024;

    block->context = AllocSetContextCreate(groups->context, "sketch group block", 0, piece,
                                           Max(piece, (Size)32 * 1024));
    block->groups = MemoryContextAlloc(block->context, capacity * groups->group_size);
}

static pg_noinline char *add_group(Groups *groups, const Vector **vectors, int row)
{
    if (groups->count % BLOCK_GROUPS == 0)
        add_block(groups);

    MemoryContext caller =
        MemoryContextSwitchTo(groups->blocks[groups->count / BLOCK_GROUPS].context);
    char *group = group_at(groups, groups->count++);
    ListCell *cell;

    foreach (cell, groups->partials)
        partial_start(lfirst(cell), group);
    for (int k = 0; k < groups->key_count; k++) {
        const Operand *key = &groups->keys[k];
        bool isnull = vectors[k]->nulls[row];

        group_keys(groups, group)[k] = (NullableDatum){
            isnull ? 0 : datumCopy(vectors[k]->values[row], key->by_value, key->length), isnull};
    }
    MemoryContextSwitchTo(caller);
    return group;
}

/* The hash's top bits, which spread consecutive keys evenly. */
static inline uint32 home_slot(const Groups *groups, uint32 hash)
{
    return (uint32)((uint64)hash * (groups->slot_mask + UINT64CONST(1)) >> 32);
}

/* Keeps the table at most half full, even if every row of a batch makes a group. */
static void reserve_slots(Groups *groups, int rows)
{
    size_t old_count = groups->slots ? (size_t)groups->slot_mask + 1 : 0;
    size_t count = Max(old_count, FIRST_SLOTS);
    GroupSlot *old = groups->slots;

    while (count < 2 * ((size_t)groups->count + rows))
        count *= 2;
    if (count == old_count)
        return;
    groups->slots = MemoryContextAllocExtended(groups->context, count * sizeof(GroupSlot),
                                               MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
    groups->slot_mask = (uint32)(count - 1);
    for (size_t i = 0; i < old_count; i++) {
        uint32 at = home_slot(groups, old[i].hash);

        while (old[i].number != 0 && groups->slots[at].number != 0)
            at = (at + 1) & groups->slot_mask;
        if (old[i].number != 0)
            groups->slots[at] = old[i];
    }
    if (old != NULL)
        pfree(old);
}

static inline size_t key_size(const Operand *key, Datum value)
{
    return att_addlength_datum(0, key->length, value);
}

/* Equal values in TOAST have different pointers, so those are fetched. */
static const Vector *without_toast(const Vector *vector, const Selection *selection)
{
    Vector *copy = NULL;

    for (int i = 0; i < selection->count; i++) {
        int row = selection->rows[i];

        if (vector->nulls[row] || !VARATT_IS_EXTERNAL(DatumGetPointer(vector->values[row])))
            continue;
        if (copy == NULL)
            copy = memcpy(palloc(sizeof *copy), vector, sizeof *copy);
        copy->values[row] = PointerGetDatum(PG_DETOAST_DATUM_PACKED(vector->values[row]));
    }
    return copy ? copy : vector;
}

static void hash_key(const Operand *key, const Vector *vector, const Selection *selection,
                     uint64 *hashes)
{
    for (int i = 0; i < selection->count; i++) {
        int row = selection->rows[i];
        Datum value = vector->values[row];
        uint64 word = vector->nulls[row] ? NULL_KEY
                      : key->by_value    ? (uint64)value
                                      : hash_bytes64(DatumGetPointer(value), key_size(key, value));
        uint64 mixed = (hashes[i] ^ word ^ word >> 32) * GOLDEN_RATIO;

        hashes[i] = mixed >> 32 | mixed << 32;
    }
}

static inline bool key_matches(const Operand *key, NullableDatum kept, const Vector *vector,
                               int row)
{
    Datum value = vector->values[row];

    if (unlikely(kept.isnull || vector->nulls[row]))
        return kept.isnull == vector->nulls[row];
    if (key->by_value)
        return kept.value == value;
    return key_size(key, kept.value) == key_size(key, value) &&
           memcmp(DatumGetPointer(kept.value), DatumGetPointer(value), key_size(key, value)) == 0;
}

static pg_attribute_always_inline char *find_group(Groups *groups, int key_count,
                                                   const Vector **vectors, int row, uint32 hash)
{
    for (uint32 at = home_slot(groups, hash);; at = (at + 1) & groups->slot_mask) {
        GroupSlot *slot = &groups->slots[at];

        if (unlikely(slot->number == 0)) {
            *slot = (GroupSlot){hash, groups->count + 1};
            return add_group(groups, vectors, row);
        }
        if (slot->hash != hash)
            continue;

        char *group = group_at(groups, slot->number - 1);
        int k = 0;

        while (k < key_count &&
               key_matches(&groups->keys[k], group_keys(groups, group)[k], vectors[k], row))
            k++;
        if (likely(k == key_count))
            return group;
    }
}

static pg_attribute_always_inline void find_groups(Groups *groups, int key_count,
                                                   const Vector **vectors,
                                                   const Selection *selection, const uint64 *hashes,
                                                   RowGroups *assigned)
{
    char *only = NULL;

    for (int i = 0, count = selection->count; i < count; i++) {
        int row = selection->rows[i];
        char *group = find_group(groups, key_count, vectors, row, (uint32)hashes[i]);

        assigned->of_row[row] = group;
        only = i == 0 || group == only ? group : NULL;
    }
    assigned->only = only;
}

static void prefetch_groups(const Groups *groups, const uint64 *hashes, int count)
{
    for (int i = 0; i < count; i++)
        __builtin_prefetch(&groups->slots[home_slot(groups, (uint32)hashes[i])]);
    for (int i = 0; i < count; i++) {
        uint32 number = groups->slots[home_slot(groups, (uint32)hashes[i])].number;
        char *group = group_at(groups, number - (number > 0));

        __builtin_prefetch(group);
        __builtin_prefetch(group_keys(groups, group));
    }
}

void groups_assign(Groups *groups, Source *source, RowGroups *assigned)
{
    const Selection *selection = &source->batch->selection;

    if (groups->key_count == 0) {
        assigned->only = groups->count > 0 ? group_at(groups, 0) : add_group(groups, NULL, 0);
        return;
    }

    const Vector **vectors = palloc(groups->key_count * sizeof(Vector *));
    uint64 hashes[BATCH_ROWS];

    memset(hashes, 0, selection->count * sizeof(uint64));
    for (int k = 0; k < groups->key_count; k++) {
        vectors[k] = operand_evaluate(&groups->keys[k], source, selection);
        if (groups->keys[k].length == -1)
            vectors[k] = without_toast(vectors[k], selection);
        hash_key(&groups->keys[k], vectors[k], selection, hashes);
    }
    reserve_slots(groups, selection->count);
    if (groups->count > CACHED_GROUPS)
        prefetch_groups(groups, hashes, selection->count);
    /* A constant count of one takes the loop out of the commonest case. */
    if (groups->key_count == 1)
        find_groups(groups, 1, vectors, selection, hashes, assigned);
    else
        find_groups(groups, groups->key_count, vectors, selection, hashes, assigned);
}
