/* Parquet as a source format. A split reads the row groups that start in its range, and a line is a row. */
#include <stdlib.h>

#include "source/parquet/deliver.h"

typedef struct {
    Scan *scan;
    Delivery delivery;
    Buffer links; /* ParquetLink */

    /* Of the split. */
    Arena arena;
    ParquetFile *file;
    Parts parts;
    size_t next_row_group;
    ParquetScan *rows;
    const Batch *block;
    bool starts_row_group; /* The block does. */
    uint64_t rows_before;  /* The block. */
} ParquetSource;

static Status source_open(Scan *scan, void **out, Error *error) {
    ParquetSource *source = *out = calloc(1, sizeof *source);
    if (!source) return error_no_memory(error);
    source->scan = source->delivery.scan = scan;
    return SILT_OK;
}

static void end_split(ParquetSource *source) {
    parquet_scan_close(source->rows);
    parquet_file_close(source->file);
    arena_free(&source->arena);
    source->links.size = 0;
    *source = (ParquetSource){source->scan, source->delivery, source->links};
}

static void source_close(void *format) {
    ParquetSource *source = format;
    if (!source) return;
    end_split(source);
    delivery_free(&source->delivery);
    buffer_free(&source->links);
    free(source);
}

static bool owns(const ParquetSource *source, size_t row_group) {
    if (!parquet_row_group_rows(source->file, row_group)) return false;
    ByteRange range = source->scan->split->range;
    uint64_t offset = parquet_row_group_offset(source->file, row_group);
    return offset >= range.start && offset < range.end;
}

static bool reach_row_group(ParquetSource *source) {
    size_t count = parquet_row_group_count(source->file);
    while (source->next_row_group < count && !owns(source, source->next_row_group)) source->next_row_group++;
    return source->next_row_group < count;
}

/* Decoding a first block would unpack every dictionary, only to learn what the types already say. */
static bool is_sampled_by_types(const ParquetSource *source) {
    return source->scan->is_sample && !source->parts.has_nanos;
}

static Status source_begin(void *format, Error *error) {
    ParquetSource *source = format;
    Scan *scan = source->scan;
    end_split(source);
    TRY(parquet_file_open(scan->store, scan->split->object, &source->file, error));
    parquet_file_use_meanings(source->file);
    TRY(scan_begin_section(scan, &(SectionStart){.is_typed = true, .continues = scan->split->range.start > 0}, error));
    TRY(parts_add(scan, source->file, &source->arena, &source->parts, error));
    if (!source->parts.schema.count) {
        source->next_row_group = parquet_row_group_count(source->file);
        /* Only the footer would say how many rows there are, and nothing could check it. */
        for (size_t i = 0; i < source->next_row_group; i++)
            if (parquet_row_group_rows(source->file, i))
                return error_set(error, SILT_UNSUPPORTED, "the file has rows, but no column that is not excluded");
    }
    if (!reach_row_group(source) || is_sampled_by_types(source))
        for (size_t i = 0; i < source->parts.schema.count; i++) deliver_types(scan, &source->parts.items[i]);
    return SILT_OK;
}

static Status begin_row_group(ParquetSource *source, Error *error) {
    parquet_scan_close(source->rows);
    Status status =
        parquet_scan_open(source->file, source->next_row_group++, &source->parts.schema, &source->rows, error);
    if (status == SILT_UNSUPPORTED) error_hint(error, "Leave the column out with --exclude.");
    TRY(status);
    return parquet_scan_next(source->rows, &source->block, error);
}

static Status source_next_block(void *format, size_t *out_row_count, Error *error) {
    ParquetSource *source = format;
    if (is_sampled_by_types(source)) { /* One row, for the folders to give their values. */
        *out_row_count = reach_row_group(source);
        source->next_row_group = parquet_row_group_count(source->file);
        return SILT_OK;
    }
    if (source->block) {
        source->rows_before += source->block->row_count;
        TRY(parquet_scan_next(source->rows, &source->block, error));
    }
    source->starts_row_group = !source->block && reach_row_group(source);
    if (source->starts_row_group) TRY(begin_row_group(source, error));
    *out_row_count = source->delivery.row_count = source->block ? source->block->row_count : 0;
    return SILT_OK;
}

static int compare_columns(const void *column, const void *part) {
    size_t sought = *(const size_t *)column, found = ((const Part *)part)->column;
    return (sought > found) - (sought < found);
}

static Status source_read_column(void *format, size_t column, Error *error) {
    ParquetSource *source = format;
    Parts *parts = &source->parts;
    Part *part = bsearch(&column, parts->items, parts->schema.count, sizeof *part, compare_columns);
    if (!part || !source->block) return SILT_OK;
    return deliver_values(&source->delivery, part, &source->block->columns[part - parts->items], error);
}

static ParquetOrigin source_origin(void *format) {
    ParquetSource *source = format;
    const ReadOptions *options = source->scan->rules->options;
    bool may_drop_rows = options->on_error == ON_ERROR_SKIP_ROWS && options->types.count;
    if (!source->starts_row_group || may_drop_rows) return (ParquetOrigin){0};
    /* The same for every row group, and another thread may be reading it. */
    Buffer *links = &source->links;
    if (!links->size && !parts_link(source->scan, &source->parts, links)) links->size = 0;
    if (!links->size || links->failed) return (ParquetOrigin){0};
    return (ParquetOrigin){source->file, source->next_row_group - 1, BUFFER_ITEMS(links, ParquetLink),
                           BUFFER_COUNT(links, ParquetLink)};
}

static uint64_t source_line_of(void *format, size_t row) { return ((ParquetSource *)format)->rows_before + row + 1; }

static Status source_finish(void *format, Error *error) {
    (void)error;
    const ParquetSource *source = format;
    source->scan->result->line_count = source->rows_before;
    return SILT_OK;
}

static bool source_can_split(const ReadRules *rules) {
    (void)rules;
    return true;
}

const FormatReader parquet_reader = {
    .open = source_open,
    .close = source_close,
    .begin = source_begin,
    .next_block = source_next_block,
    .read_column = source_read_column,
    .line_of = source_line_of,
    .finish = source_finish,
    .can_split = source_can_split,
    .origin = source_origin,
};
