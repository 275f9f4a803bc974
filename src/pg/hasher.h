/*
 * From SQL values to hashes. Values get the same hash just when count(DISTINCT) takes them as one,
 * and a hash depends on the value alone: not on its type's width, its storage, the server's
 * encoding or byte order. Stored sketches freeze every hash; docs/format.md lists them.
 */
#ifndef SKETCH_HASHER_H
#define SKETCH_HASHER_H

#include "compat.h"

#include "nodes/pg_list.h"

#include "core/hash.h"
#include "core/meta.h"
#include "pg/checks.h"

typedef struct Hasher Hasher;

/* The 64-bit hash of a value that is not NULL. It may leave garbage in the current context. */
typedef uint64 (*HashFunction)(Hasher *hasher, Datum value);

struct Hasher {
    HashFunction hash;
    ValueKind kind;
    uint32 fingerprint; /* of a row, set by hashing it: only the value knows a record's fields */
    Oid type;           /* never a domain */
    Oid collation;
    int16 length;
    bool by_value;
    char alignment;
    MemoryContext context;
    FmgrInfo function; /* the type's own hash or send function, where one is used */
    Hasher *member;    /* of an array or range */
    List *row_shapes;  /* the row types met so far */
    struct EnumLabel *labels;
};

/* Refuses a type that has no equality to follow. */
Hasher *hasher_create(Oid type, Oid collation, MemoryContext context);

/* Hashes values for native sketches, faster than one call each. The kind is not checked. */
void hasher_hash_many(Hasher *hasher, const Datum *values, int count, uint64 *hashes);

bool hasher_hash_foreign(Hasher *hasher, SketchMeta *meta, Datum value, uint64 *hash);

static inline void hasher_admit(const Hasher *hasher, SketchMeta *meta)
{
    if (unlikely(meta->kind != hasher->kind || meta->fingerprint != hasher->fingerprint))
        admit_kind(meta, hasher->kind, hasher->fingerprint);
}

/*
 * Hashes a value for the sketch that `meta` describes, and records its kind there. False if that
 * sketch's producer would ignore the value.
 */
static inline bool hasher_hash(Hasher *hasher, SketchMeta *meta, Datum value, uint64 *hash)
{
    if (meta->hashing != HASHING_NATIVE)
        return hasher_hash_foreign(hasher, meta, value, hash);
    *hash = native_hash(hasher->hash(hasher, value));
    hasher_admit(hasher, meta);
    return true;
}

#endif
