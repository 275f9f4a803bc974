/*
 * The table of groups. Keys are compared as bytes, whatever their type. That may keep apart keys
 * that are equal, such as 1.0 and 1.00, which is harmless: the final aggregate groups them again.
 */
#ifndef SKETCH_GROUPS_H
#define SKETCH_GROUPS_H

#include "scan/partial.h"

/* Groups share a context by the block, so that memory is freed while they are handed on. */
#define BLOCK_GROUPS 1024

typedef struct GroupBlock {
    MemoryContext context;
    char *groups;
} GroupBlock;

typedef struct Groups {
    MemoryContext context;
    int key_count;
    Operand *keys;
    List *partials;
    size_t state_size; /* a group is the states of the partials, and then its keys */
    size_t group_size;
    uint32 count;
    uint32 slot_mask;
    struct GroupSlot *slots;
    GroupBlock *blocks;
} Groups;

void groups_init(Groups *groups, List *keys, List *partials, size_t state_size, Source *source);
void groups_clear(Groups *groups);

/* Finds or makes the groups of the batch's selected rows. */
void groups_assign(Groups *groups, Source *source, RowGroups *assigned);

/* Groups are numbered in the order they were made. */
static inline char *group_at(const Groups *groups, uint32 number)
{
    return groups->blocks[number / BLOCK_GROUPS].groups +
           number % BLOCK_GROUPS * groups->group_size;
}

static inline NullableDatum *group_keys(const Groups *groups, char *group)
{
    return (NullableDatum *)(group + groups->state_size);
}

/* Frees what can be freed, given that no row will be added and groups before this one are done. */
void groups_release_before(Groups *groups, uint32 number);

#endif
