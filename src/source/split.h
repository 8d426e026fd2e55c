/* split.h: the unit of reading, and what reading one shows. Both are plain data. */
#pragma once

#include "column/parse.h"
#include "source/heading.h"
#include "source/input.h"

/* A file, or part of one. It owns the rows that start after the first byte of its range, up to and including the byte
 * just past it; the first split also owns the top of the file. */
typedef struct {
    const StoreObject *object;
    ByteRange range;
    uint64_t first_row;        /* Its offset, if the split before has shown it; 0 leaves it to be guessed. */
    const Notation *notations; /* For each column of the heading, if known; NULL leaves them to be guessed. */
} Split;

/* One column's values in one split. */
typedef struct {
    Evidence evidence;
    Notation notation; /* In which they were read. */
    uint8_t usual;     /* Family: the commonest, text aside. */
    uint8_t odd_count; /* Of values of other families; anything past ODD_VALUES_FEW means many. */
    uint32_t usual_count;
} Observation;

/* A value that is not of its column's usual family, or of the wanted one. */
typedef struct {
    size_t column; /* In the heading. */
    uint64_t line, row;
    const char *text; /* Its start. */
} OddValue;

typedef struct {
    uint64_t line;
    const char *cause;
    Bytes text; /* Empty where columns are excluded, for it would hold their values. */
} RejectedRow;

/* Lines count from 1 and rows from 0, both from the split's own start. */
typedef struct {
    const Heading *heading; /* Splits with the same names share one. */
    Observation *observations;
    bool has_semicolons;
    bool fits; /* The batches held every column and value. If not, they stopped early, and this is only evidence. */
    uint64_t first_row, next_row; /* Offsets. A split guessed rightly if its first is the next of the one before. */
    uint64_t row_count, line_count;
    uint64_t hash; /* The file's is the sum of its splits'. */
    const OddValue *odd_values;
    size_t odd_value_count;
    const RejectedRow *rejects;
    size_t reject_count;
} SplitResult;
