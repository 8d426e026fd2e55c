/* deliver.h: a block of one column of a Parquet file, given to the scan in the type that is wanted. */
#pragma once

#include "source/parquet/parts.h"

/* Zeroed, with its scan set, it is ready. */
typedef struct {
    Scan *scan;
    size_t row_count; /* Of the block. */
    Buffer text, starts, sizes, is_text, rows;
} Delivery;

/* Gives the evidence and values of a top-level part, and of all beneath it. */
MUST_USE Status deliver_values(Delivery *delivery, Part *part, const Column *values, Error *error);
/* Gives only what the types say, where no values are read. */
void deliver_types(Scan *scan, const Part *part);
void delivery_free(Delivery *delivery);
