/* Choosing columns, other writers' files, and damaged ones. */
#include <math.h>

#include "fixture.h"
#include "parquet/convert.h"
#include "parquet/metadata.h"
#include "parquet/thrift.h"
#include "store/local.h"
#include "store/memory.h"

static Error error;
static Fixture fixture;

static int set_up(void **state) {
    (void)state;
    fixture_open(&fixture, (JobSettings){.seed = 5});
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    fixture_close(&fixture);
    return 0;
}

/* Leaves `rows` to be freed whatever happens. */
static Status read_path(Store *store, const char *path, Batch *rows) {
    StoreObject object;
    ParquetFile *file;
    *rows = (Batch){0};
    TRY(store_stat(store, path, &fixture.arena, &object, &error));
    TRY(parquet_file_open(store, &object, &file, &error));
    assert_ok(batch_init(rows, parquet_file_schema(file), &error));
    Status status = read_rows(file, parquet_file_schema(file), rows, &error);
    parquet_file_close(file);
    return status;
}

static Status read_bytes(Bytes content) {
    Batch rows;
    assert_ok(memory_store_put(fixture.store, "damaged", content, &error));
    Status status = read_path(fixture.store, "damaged", &rows);
    batch_free(&rows);
    if (status != SILT_OK) assert_string_equal(error.file, "damaged");
    return status;
}

static void fields_are_picked_by_name_and_absent_ones_are_null(void **state) {
    (void)state;
    Batch rows, found;
    assert_ok(batch_init(&rows, &nested_types, &error));
    for (size_t i = 0; i < nested_types.count; i++)
        fixture_fill_column(&fixture, &nested_types.fields[i], (Mix){0, 30}, 5000, &rows.columns[i]);
    rows.row_count = 5000;
    ParquetFile *file = fixture_write(&fixture, "rows", &nested_types, &rows, 5000);

    Field parts[] = {{"absent", {TYPE_DATE}}, {"label", {TYPE_STRING}}};
    const Schema wanted =
        FIELDS({"absent", {TYPE_STRING}}, {"id", {TYPE_LONG}}, {"action", {TYPE_STRUCT}, false, {parts, 1}},
               {"point", {TYPE_STRUCT}, false, {parts, 2}});
    assert_ok(batch_init(&found, &wanted, &error));
    assert_ok(read_rows(file, &wanted, &found, &error));
    assert_int_equal(found.columns[0].null_count, 5000);
    assert_int_equal(found.columns[2].children[0].null_count, 5000);
    for (size_t row = 0; row < 5000; row++) {
        assert_true(same_value(&found.columns[1], row, &rows.columns[2], row));
        assert_int_equal(column_is_null(&found.columns[2], row), column_is_null(&rows.columns[4], row));
        assert_true(same_value(&found.columns[3].children[1], row, &rows.columns[0].children[1], row));
    }

    const Schema mistyped = FIELDS({"id", {TYPE_INTEGER}});
    assert_fails(read_rows(file, &mistyped, &found, &error), SILT_CORRUPT, "holds long where integer is expected");
    batch_free(&rows);
    batch_free(&found);
    parquet_file_close(file);
}

static void columns_of_one_name_are_each_read(void **state) {
    (void)state;
    const Schema schema = FIELDS({"a", {TYPE_LONG}}, {"a", {TYPE_STRING}}, {"a", {TYPE_LONG}});
    Batch rows;
    assert_ok(batch_init(&rows, &schema, &error));
    fixture_fill(&fixture, &schema, 100, &rows);
    ParquetFile *file = fixture_write(&fixture, "rows", &schema, &rows, 100);
    assert_file_holds(file, &schema, &rows);
    parquet_file_close(file);
    batch_free(&rows);
}

static void long_values_come_in_small_batches(void **state) {
    (void)state;
    const Schema schema = FIELDS({"text", {TYPE_BINARY}});
    Batch rows;
    assert_ok(batch_init(&rows, &schema, &error));
    for (rows.row_count = 0; rows.row_count < 1000; rows.row_count++) {
        Bytes value = {arena_allocate(&fixture.arena, 20 * KIB, 1), 20 * KIB - rows.row_count % 2};
        column_append_bytes(rows.columns, value);
    }
    ParquetFile *file = fixture_write(&fixture, "rows", &schema, &rows, 1000);
    ParquetScan *scan;
    const Batch *batch;
    assert_ok(parquet_scan_open(file, 0, &schema, &scan, &error));
    assert_ok(parquet_scan_next(scan, &batch, &error));
    assert_in_range(batch->columns->values.size, 1, 8 * MIB);
    parquet_scan_close(scan);
    parquet_file_close(file);
    batch_free(&rows);
}

static void strings_must_each_be_utf8(void **state) {
    (void)state;
    const Schema schema = FIELDS({"text", {TYPE_STRING}});
    static const char *const pairs[][2] = {{"fine", "\xFF"}, {"\xC3", "\xA9"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        Batch rows;
        assert_ok(batch_init(&rows, &schema, &error));
        for (; rows.row_count < 2; rows.row_count++)
            column_append_bytes(rows.columns, bytes_of(pairs[i][rows.row_count]));
        parquet_file_close(fixture_write(&fixture, i ? "second" : "first", &schema, &rows, 10));
        batch_free(&rows);
        assert_fails(read_path(fixture.store, i ? "second" : "first", &rows), SILT_CORRUPT,
                     "column \"text\" in row group 1: a string is not UTF-8");
        batch_free(&rows);
    }
}

/* Without checksums a flipped bit may give other values; it must never give a fault, or a malformed batch. */
static void damage(Buffer *content, size_t trial_count) {
    size_t refused = 0;
    for (size_t trial = 0; trial < trial_count; trial++) {
        size_t bit = fixture_below(&fixture, content->size * 8);
        content->data[bit / 8] ^= 1U << bit % 8;
        Status status = read_bytes(buffer_bytes(content));
        assert_true(status == SILT_OK || status == SILT_CORRUPT || status == SILT_UNSUPPORTED || status == SILT_LIMIT);
        refused += status != SILT_OK;
        content->data[bit / 8] ^= 1U << bit % 8;
    }
    assert_true(refused > 0);
}

static void damaged_files_are_refused_or_read_safely(void **state) {
    (void)state;
    const Schema *schemas[] = {&every_type, &nested_types};
    for (size_t i = 0; i < COUNT_OF(schemas); i++) {
        const char *path = schemas[i]->fields->name;
        Batch rows;
        Buffer content = {0};
        assert_ok(batch_init(&rows, schemas[i], &error));
        for (size_t column = 0; column < rows.column_count; column++)
            fixture_fill_column(&fixture, &schemas[i]->fields[column], (Mix){9, 20, 50, true}, 60,
                                &rows.columns[column]);
        rows.row_count = 60;
        parquet_file_close(fixture_write(&fixture, path, schemas[i], &rows, 60));
        assert_ok(store_read_all(fixture.store, path, &content, &error));
        for (size_t size = 0; size < content.size; size++)
            assert_int_equal(read_bytes((Bytes){content.data, size}), SILT_CORRUPT);
        damage(&content, 4000);
        buffer_free(&content);
        batch_free(&rows);
    }
}

static void stored_values_are_never_rounded_or_cut(void **state) {
    (void)state;
    const Element nanos = {"", PHYSICAL_INT64, .logical = {LOGICAL_TIMESTAMP, UNIT_NANOS}};
    const Element millis = {"", PHYSICAL_INT64, .logical = {LOGICAL_TIMESTAMP, UNIT_MILLIS}};
    const Element uint64 = {"", PHYSICAL_INT64, .logical = {LOGICAL_INTEGER, .bit_width = 64, .is_unsigned = true}};
    const Element uint32 = {"", PHYSICAL_INT32, .logical = {LOGICAL_INTEGER, .bit_width = 32, .is_unsigned = true}};
    const Element int8 = {"", PHYSICAL_INT32, .logical = {LOGICAL_INTEGER, .bit_width = 8}};
    const Element int96 = {"", PHYSICAL_INT96};
    const Element decimal = {"", PHYSICAL_BYTES, .logical = {LOGICAL_DECIMAL, .precision = 2}};
    const struct {
        const Element *element;
        Bytes stored;
        Conversion result;
        Int128 value;
    } cases[] = {
        {&nanos, BYTES("\x18\xFC\xFF\xFF\xFF\xFF\xFF\xFF"), CONVERT_OK, -1},
        {&nanos, BYTES("\xE9\x03\0\0\0\0\0\0"), CONVERT_TOO_FINE},
        {&millis, BYTES("\2\0\0\0\0\0\0\0"), CONVERT_OK, 2000},
        {&millis, BYTES("\0\0\0\0\0\0\0\x40"), CONVERT_OUT_OF_RANGE},
        {&uint64, BYTES("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"), CONVERT_OK, UINT64_MAX},
        {&uint32, BYTES("\xFF\xFF\xFF\xFF"), CONVERT_OK, UINT32_MAX},
        {&int8, BYTES("\x80\0\0\0"), CONVERT_OUT_OF_RANGE},
        {&int96, BYTES("\xE8\x03\0\0\0\0\0\0\x8C\x3D\x25\0"), CONVERT_OK, 1},
        {&int96, BYTES("\1\0\0\0\0\0\0\0\x8C\x3D\x25\0"), CONVERT_TOO_FINE},
        {&decimal, BYTES("\x9D"), CONVERT_OK, -99},
        {&decimal, BYTES("\x9C"), CONVERT_OUT_OF_RANGE},
        {&decimal, BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\7"), CONVERT_OK, 7},
        {&decimal, BYTES("\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\7"), CONVERT_OUT_OF_RANGE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Element elements[] = {{"schema", PHYSICAL_GROUP, .child_count = 1}, *cases[i].element};
        Layout layout;
        Int128 value;
        assert_ok(layout_from_elements(elements, 2, &fixture.arena, &layout, &error));
        assert_int_equal(convert_integer(layout.leaves, cases[i].stored, &value), cases[i].result);
        assert_true(cases[i].result != CONVERT_OK || value == cases[i].value);
    }
}

/* ---- What no writer at hand makes ---- */

/* A file of one page, of four rows, with levels in the BIT_PACKED encoding. */
static Status read_old_page(Logical logical, Codec codec, Encoding encoding, Batch *rows) {
    const Bytes body = BYTES("\x90\7\0\0\0\x09\0\0\0");
    const Element elements[] = {{"schema", PHYSICAL_GROUP, .child_count = 1},
                                {"old", PHYSICAL_INT32, .repetition = REPETITION_OPTIONAL, .logical = logical}};
    Buffer content = {0}, group = {0};
    buffer_append_text(&content, PARQUET_MAGIC);
    ThriftStruct header = {&content};
    for (int id = 1; id <= 3; id++)
        thrift_put_integer(&header, id, THRIFT_I32, id == 1 ? PAGE_DATA : (int64_t)body.size);
    ThriftStruct details = thrift_put_struct(&header, 5);
    const int64_t fields[] = {4, encoding, ENCODING_BIT_PACKED, ENCODING_BIT_PACKED};
    for (int id = 1; id <= 4; id++) thrift_put_integer(&details, id, THRIFT_I32, fields[id - 1]);
    thrift_end(&details);
    thrift_end(&header);
    buffer_append_bytes(&content, body);

    Layout layout;
    Chunk chunk = {MAGIC_SIZE, content.size - MAGIC_SIZE, .value_count = 4, .codec = codec};
    assert_ok(layout_from_elements(elements, COUNT_OF(elements), &fixture.arena, &layout, &error));
    metadata_write_row_group(&layout, &(RowGroup){4, &chunk}, &group);
    metadata_write_footer(&layout, buffer_bytes(&group), 1, 4, &content);
    assert_ok(memory_store_put(fixture.store, "old", buffer_bytes(&content), &error));
    buffer_free(&content);
    buffer_free(&group);
    return read_path(fixture.store, "old", rows);
}

static void bit_packed_levels_are_read_from_the_highest_bit(void **state) {
    (void)state;
    Batch rows;
    assert_ok(read_old_page((Logical){0}, CODEC_NONE, ENCODING_PLAIN, &rows));
    assert_int_equal(rows.columns->null_count, 2);
    assert_memory_equal(rows.columns->values.data, ((int32_t[]){7, 0, 0, 9}), 4 * sizeof(int32_t));
    batch_free(&rows);
}

static void what_cannot_be_read_is_named(void **state) {
    (void)state;
    static const struct {
        Logical logical;
        Codec codec;
        Encoding encoding;
        const char *words;
    } cases[] = {
        {.logical = {LOGICAL_TIME, UNIT_MILLIS}, .words = "column \"old\" holds times of day"},
        {.logical = {LOGICAL_DECIMAL, .precision = 39}, .words = "more than 38 digits"},
        {.codec = CODEC_LZO, .words = "compressed with LZO"},
        {.encoding = ENCODING_ALP, .words = "the ALP encoding"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Batch rows;
        assert_fails(read_old_page(cases[i].logical, cases[i].codec, cases[i].encoding, &rows), SILT_UNSUPPORTED,
                     cases[i].words);
        batch_free(&rows);
    }
}

/* ---- apache/parquet-testing ---- */

static Store *open_corpus(void) {
    Store *corpus;
    StoreObject object;
    assert_ok(local_store_open("../shared/corpora/parquet/parquet-testing", NULL, &corpus, &error));
    if (store_stat(corpus, "LICENSE.txt", &fixture.arena, &object, &error) == SILT_OK) return corpus;
    store_close(corpus);
    print_message("../shared/corpora/parquet is absent\n");
    skip();
    return NULL;
}

/* A polynomial over the values of each column in turn; a null counts 1, and a list begins with its length. */
static void digest_value(const Column *column, size_t row, uint64_t *digest) {
#define ADD(number) (*digest = *digest * 31 + (uint64_t)(number))
    if (column_is_null(column, row)) {
        ADD(1);
    } else if (type_is_bytes(column->type)) {
        Bytes value = column_bytes(column, row);
        ADD(value.size);
        for (size_t i = 0; i < value.size; i++) ADD(value.data[i]);
    } else if (column->type.kind == TYPE_FLOAT || column->type.kind == TYPE_DOUBLE) {
        double value = column_real(column, row);
        ADD(isnan(value) ? 2 : load_u64(&value));
    } else if (!type_is_nested(column->type)) {
        ADD(column_integer(column, row));
    } else {
        bool is_struct = column->type.kind == TYPE_STRUCT;
        size_t start = is_struct ? row : (size_t)column_offsets(column)[row];
        size_t end = is_struct ? row + 1 : (size_t)column_offsets(column)[row + 1];
        ADD(end - start);
        for (size_t item = start; item < end; item++)
            for (size_t i = 0; i < column->child_count; i++) digest_value(&column->children[i], item, digest);
    }
}

static void other_writers_files_read_as_pyarrow_reads_them(void **state) {
    (void)state;
    static const struct {
        const char *name;
        uint64_t digest; /* Of the values that pyarrow gives. */
    } files[] = {
        {"alltypes_dictionary", 0x82C13EBF8B76965F},
        {"alltypes_plain", 0x55CC4E93DDC5ECBC},
        {"alltypes_tiny_pages", 0x73A216B81E70B4FE},
        {"binary", 0x42F0E4F934906336},
        {"byte_array_decimal", 0x9A8B38648E6D7AB0},
        {"byte_stream_split_extended.gzip", 0x176F56027C449108},
        {"column_chunk_key_value_metadata", 0x0000000000000000},
        {"concatenated_gzip_members", 0x68DE6DA0AF820101},
        {"data_index_bloom_encoding_stats", 0xBDC219B0155A4BAB},
        {"datapage_v1-uncompressed-checksum", 0x9C0A2F75FB680000},
        {"datapage_v2.snappy", 0x9179FC68C4F85AA3},
        {"datapage_v2_empty_datapage.snappy", 0x0000000000000001},
        {"delta_binary_packed", 0x9CE6BA9FEE7F2E75},
        {"delta_byte_array", 0x4D752ACFF865D059},
        {"delta_encoding_required_column", 0xC173E279D7C2EFFE},
        {"delta_length_byte_array", 0x5DB007E25A36370F},
        {"dict-page-offset-zero", 0x6A609C43BCFBE010},
        {"fixed_length_byte_array", 0x3A8832D11E326D57},
        {"fixed_length_decimal", 0x9A8B38648E6D7AB0},
        {"float16_nonzeros_and_nans", 0x0FE0000667FD5BE1},
        {"floating_orders_nan_count", 0x4AFAB74D6CD60C80},
        {"hadoop_lz4_compressed", 0xFA638589732196BC},
        {"int32_decimal", 0x9A8B38648E6D7AB0},
        {"int32_with_null_pages", 0xE03CCCBAC76D8FCA},
        {"lz4_raw_compressed_larger", 0x1876FDBD805D0A4C},
        {"map_no_value", 0x966C45B94EDA4CC3},
        {"nan_in_stats", 0xBE10000000000002},
        {"nested_lists.snappy", 0xC4056298526652DD},
        {"nested_structs.rust", 0x91A61ADF68270DD4},
        {"non_hadoop_lz4_compressed", 0xFA638589732196BC},
        {"null_list", 0x0000000000000000},
        {"nullable.impala", 0x9ABFF5BCB6D343BA},
        {"nulls.snappy", 0x74CA7F34CF7D2100},
        {"old_list_structure", 0x000000006D452FE2},
        {"repeated_no_annotation", 0xE26B1D612B4C469B},
        {"rle-dict-snappy-checksum", 0xF938043874908A00},
        {"rle_boolean_encoding", 0xA2438E69F798F7E0},
        {"unknown-logical-type", 0xAD3AC16BF21ACC3B},
    };
    Store *corpus = open_corpus();
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        Batch rows;
        uint64_t digest = 0;
        assert_ok(read_path(corpus, arena_format(&fixture.arena, "%s.parquet", files[i].name), &rows));
        for (size_t column = 0; column < rows.column_count; column++)
            for (size_t row = 0; row < rows.row_count; row++) digest_value(&rows.columns[column], row, &digest);
        if (digest != files[i].digest) fail_msg("%s has other values", files[i].name);
        batch_free(&rows);
    }
    store_close(corpus);
}

static void encryption_and_a_wrong_checksum_are_named(void **state) {
    (void)state;
    Store *corpus = open_corpus();
    Batch rows;
    Buffer content = {0};
    assert_fails(read_path(corpus, "encrypt_columns_and_footer.parquet.encrypted", &rows), SILT_UNSUPPORTED,
                 "encrypted");
    assert_fails(read_path(corpus, "encrypt_columns_plaintext_footer.parquet.encrypted", &rows), SILT_UNSUPPORTED,
                 "encrypted columns");
    assert_ok(store_read_all(corpus, "datapage_v1-uncompressed-checksum.parquet", &content, &error));
    content.data[1000] ^= 1;
    assert_fails(read_bytes(buffer_bytes(&content)), SILT_CORRUPT, "checksum");
    buffer_free(&content);
    store_close(corpus);
}

static void damage_to_every_encoding_and_codec_is_read_safely(void **state) {
    (void)state;
    static const char *const names[] = {
        "byte_stream_split_extended.gzip",
        "datapage_v2.snappy",
        "delta_encoding_required_column",
        "delta_length_byte_array",
        "hadoop_lz4_compressed",
        "nullable.impala",
        "old_list_structure",
        "rle_boolean_encoding",
        "byte_array_decimal",
    };
    Store *corpus = open_corpus();
    Buffer content = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_ok(store_read_all(corpus, arena_format(&fixture.arena, "%s.parquet", names[i]), &content, &error));
        damage(&content, 400);
    }
    buffer_free(&content);
    store_close(corpus);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(fields_are_picked_by_name_and_absent_ones_are_null),
        TEST(columns_of_one_name_are_each_read),
        TEST(long_values_come_in_small_batches),
        TEST(strings_must_each_be_utf8),
        TEST(damaged_files_are_refused_or_read_safely),
        TEST(stored_values_are_never_rounded_or_cut),
        TEST(bit_packed_levels_are_read_from_the_highest_bit),
        TEST(what_cannot_be_read_is_named),
        TEST(other_writers_files_read_as_pyarrow_reads_them),
        TEST(encryption_and_a_wrong_checksum_are_named),
        TEST(damage_to_every_encoding_and_codec_is_read_safely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
