/* fixture.h: seeded rows of every type, and a store in memory to write them to and read them from. */
#pragma once

#include "check.h"
#include "parquet/writer.h"

typedef struct {
    Job *job;
    Store *store;
    Arena arena;
    uint64_t random;
    StoreWriter *sink; /* These two are of the file last begun. */
    ParquetWriter *writer;
} Fixture;

#define FIELDS(...)                                                                                                    \
    { (Field[]){__VA_ARGS__}, sizeof((Field[]){__VA_ARGS__}) / sizeof(Field) }
extern const Schema every_type, nested_types;

void fixture_open(Fixture *fixture, JobSettings settings);
void fixture_close(Fixture *fixture);
size_t fixture_below(Fixture *fixture, size_t limit);

/* How the values of a column are drawn. */
typedef struct {
    uint64_t distinct_count; /* 0 is no limit. */
    unsigned null_percent, repeat_percent;
    bool small; /* Integers lie close together, and texts are short. */
} Mix;

void fixture_fill_column(Fixture *fixture, const Field *field, Mix mix, size_t count, Column *column);
/* Appends rows in stretches, each column of which has a mix of its own. */
void fixture_fill(Fixture *fixture, const Schema *schema, size_t row_count, Batch *batch);

void fixture_begin(Fixture *fixture, const char *path, const Schema *schema, size_t row_group_rows);
/* Gives the writer the rows in batches of random sizes, with columns constant where they can be. */
void fixture_append(Fixture *fixture, const Schema *schema, const Batch *rows);
ParquetFile *fixture_finish(Fixture *fixture, const char *path);
ParquetFile *fixture_write(Fixture *fixture, const char *path, const Schema *schema, const Batch *rows,
                           size_t row_group_rows);

/* Appends all of a file's rows to `out`. */
Status read_rows(const ParquetFile *file, const Schema *wanted, Batch *out, Error *error);
bool same_value(const Column *a, size_t a_row, const Column *b, size_t b_row);
void assert_file_holds(const ParquetFile *file, const Schema *wanted, const Batch *expected);
