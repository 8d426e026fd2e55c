/* parts.h: the fields of a Parquet file that are read, at any depth, each with its column of the heading. */
#pragma once

#include "parquet/reader.h"
#include "source/scan.h"

typedef struct Part {
    const Field *field; /* As it is read: without its excluded fields. */
    ParquetMeaning meaning;
    size_t column, leaf;
    bool is_key;           /* Of a map, or within one. */
    bool is_hollow;        /* The file has rows, and its footer shows no value of this leaf. */
    bool is_unchanged;     /* The last block's values went to the output just as they are stored. */
    struct Part *children; /* One for each of the field's. */
} Part;

typedef struct {
    Schema schema;  /* What to ask the file for. */
    Part *items;    /* One for each of its fields. */
    bool has_nanos; /* Some part may need a column for digits beyond microseconds. */
} Parts;

/* Adds the file's columns to the scan's section. All of *out is in `arena`. */
MUST_USE Status parts_add(Scan *scan, const ParquetFile *file, Arena *arena, Parts *out, Error *error);

/* Appends a ParquetLink for each wanted part. False if the table holds some nested column as text. */
bool parts_link(const Scan *scan, const Parts *parts, Buffer *links);
