/* The algorithms' memory and interrupts. A pool is a memory context; scratch is the current one. */
#include "compat.h"

#include "miscadmin.h"

#include "core/host.h"

void *host_alloc(HostPool *pool, size_t size)
{
    return MemoryContextAlloc(pool ? (MemoryContext)pool : CurrentMemoryContext, size);
}

void host_free(void *memory)
{
    pfree(memory);
}

void host_poll(void)
{
    CHECK_FOR_INTERRUPTS();
}
