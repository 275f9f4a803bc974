/*
 * Gets X_count(value) and X_agg(value) onto Citus's workers.
 *
 * Citus splits an aggregate only if its state is a SQL type and its arguments are concrete, which
 * is true of our aggregates over sketches but cannot be of those over values. So before Citus plans
 * a query on distributed tables, X_count(v) becomes X_count(X_of(v)) and X_agg(v) becomes
 * X_union_agg(X_of(v)), which give the same bytes. Without this the answer is the same too, but
 * the rows travel to the coordinator.
 */
#include "pg/citus.h"

#include "pg/build.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "parser/parse_func.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/checks.h"

static planner_hook_type previous_planner;

/* From Citus's documented catalog; InvalidAttrNumber for a table that is not distributed. */
static AttrNumber distribution_column(Oid table)
{
    Oid catalog_id = get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE);
    AttrNumber column = InvalidAttrNumber;
    ScanKeyData key;
    bool isnull;

    if (!OidIsValid(catalog_id))
        return column;
    ScanKeyInit(&key, get_attnum(catalog_id, "logicalrelid"), BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(table));

    Relation catalog = table_open(catalog_id, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 1, &key);
    HeapTuple row = systable_getnext(scan);

    if (HeapTupleIsValid(row)) {
        Datum partkey = heap_getattr(row, get_attnum(catalog_id, "partkey"),
                                     RelationGetDescr(catalog), &isnull);

        if (!isnull)
            column = castNode(Var, stringToNode(TextDatumGetCString(partkey)))->varattno;
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return column;
}

static bool reads_distributed_table(Query *query)
{
    ListCell *cell;

    foreach (cell, query->rtable) {
        RangeTblEntry *entry = lfirst(cell);

        if (entry->rtekind == RTE_SUBQUERY
                ? reads_distributed_table(entry->subquery)
                : entry->rtekind == RTE_RELATION && distribution_column(entry->relid))
            return true;
    }
    return false;
}

static bool is_distribution_column(Query *query, Node *node)
{
    Var *var = (Var *)strip_implicit_coercions(node);

    if (!IsA(var, Var) || var->varlevelsup > 0 || var->varattno <= 0)
        return false;

    RangeTblEntry *entry = rt_fetch(var->varno, query->rtable);

    return entry->rtekind == RTE_RELATION && distribution_column(entry->relid) == var->varattno;
}

/* Then workers run the query as it is written, and can use the fused scan. */
static bool groups_stay_on_one_shard(Query *query)
{
    ListCell *cell;

    foreach (cell, query->groupClause)
        if (is_distribution_column(query,
                                   get_sortgroupclause_expr(lfirst(cell), query->targetList)))
            return true;
    foreach (cell, make_ands_implicit((Expr *)query->jointree->quals)) {
        OpExpr *test = lfirst(cell);

        if (is_opclause(test) && list_length(test->args) == 2 &&
            get_oprrest(test->opno) == F_EQSEL && !contain_var_clause(lsecond(test->args)) &&
            is_distribution_column(query, linitial(test->args)))
            return true;
    }
    return false;
}

static Oid sibling_function(Oid aggregate, SketchType type, const char *suffix, Oid argument)
{
    char *schema = get_namespace_name(get_func_namespace(aggregate));

    return LookupFuncName(
        list_make2(makeString(schema), makeString(psprintf("%s_%s", type_name(type), suffix))), 1,
        &argument, false);
}

static bool can_rewrite(const Aggref *aggregate, Builder *builder)
{
    return aggregate->agglevelsup == 0 && aggregate->aggdistinct == NIL &&
           aggregate->aggorder == NIL && builder_of_aggregate(aggregate, builder) &&
           builder->option == BUILD_DEFAULT &&
           OidIsValid(getExtensionOfObject(ProcedureRelationId, aggregate->aggfnoid));
}

static void rewrite(Aggref *aggregate, SketchType type)
{
    TargetEntry *argument = linitial(aggregate->args);
    Oid of = sibling_function(aggregate->aggfnoid, type, "of", ANYOID);
    Oid sketch_type = get_func_rettype(of);

    argument->expr = (Expr *)makeFuncExpr(of, sketch_type, list_make1(argument->expr), InvalidOid,
                                          aggregate->inputcollid, COERCE_EXPLICIT_CALL);
    aggregate->aggfnoid =
        sibling_function(aggregate->aggfnoid, type,
                         aggregate->aggtype == INT8OID ? "count" : "union_agg", sketch_type);
    aggregate->aggargtypes = list_make1_oid(sketch_type);
    aggregate->inputcollid = InvalidOid;
}

/* The context is the query that the node belongs to. */
static bool rewrite_aggregates(Node *node, void *query)
{
    Builder builder;

    if (node == NULL)
        return false;
    if (IsA(node, Query))
        return query_tree_walker((Query *)node, rewrite_aggregates, node, 0);
    if (IsA(node, Aggref) && can_rewrite((Aggref *)node, &builder) &&
        reads_distributed_table(query) && !groups_stay_on_one_shard(query))
        rewrite((Aggref *)node, builder.type);
    return expression_tree_walker(node, rewrite_aggregates, query);
}

static PlannedStmt *plan(Query *query, const char *text, int options, ParamListInfo parameters)
{
    rewrite_aggregates((Node *)query, query);
    return previous_planner(query, text, options, parameters);
}

void citus_install(void)
{
    /* Citus has to be loaded first, so its hook is there by now. */
    if (planner_hook == NULL || GetConfigOption("citus.version", true, false) == NULL)
        return;
    previous_planner = planner_hook;
    planner_hook = plan;
}
