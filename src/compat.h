/* Every test of the PostgreSQL version. Files that use PostgreSQL include this first. */
#ifndef SKETCH_COMPAT_H
#define SKETCH_COMPAT_H

#include "postgres.h"

#if PG_VERSION_NUM < 140000
#error "sketch needs PostgreSQL 14 or later"
#endif

/* We build with hidden symbols. Before 16, nothing marks the entry points as visible. */
#if PG_VERSION_NUM < 160000
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#endif

#include "fmgr.h"
#include "commands/explain.h"

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved(prefix) EmitWarningsOnPlaceholders(prefix)
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define planner_group_clause(root) ((root)->processed_groupClause)
#else
extern PGDLLEXPORT void _PG_init(void);
#define planner_group_clause(root) ((root)->parse->groupClause)
/* There are no soft errors yet. */
#define ereturn(context, value, ...)                                                               \
    do {                                                                                           \
        (void)(context);                                                                           \
        ereport(ERROR, __VA_ARGS__);                                                               \
    } while (0)
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

#endif
