/*
 * The fused scan: one plan node in place of a partial aggregate over a sequential scan. It takes a
 * page of rows at a time and hashes their columns where they lie, which spares the executor's work
 * for each row. PostgreSQL's own nodes append, gather and finalize what it gives.
 */
#ifndef SKETCH_SCAN_H
#define SKETCH_SCAN_H

#include "compat.h"

/* The setting sketch.enable_scan. */
extern bool scan_enabled;

void scan_install(void);

#endif
