#include "source/excel/compound.h"

#include "base/text.h"

enum { HEADER_TABLE_SECTORS = 109, SMALL_SECTOR_BYTES = 64, SMALL_STREAM_BYTES = 4096, NAME_UNITS = 32 };
#define LAST_SECTOR_MAX UINT32_C(0xFFFFFFFA)

typedef struct {
    uint8_t signature_to_byte_order[30];
    uint16_t sector_shift;
    uint8_t unused[12];
    uint32_t table_sector_count, first_directory_sector, transaction, small_stream_bytes;
    uint32_t first_small_table_sector, small_table_sector_count, first_index_sector, index_sector_count;
    uint32_t table_sectors[HEADER_TABLE_SECTORS];
} Header;

typedef struct {
    uint16_t name[NAME_UNITS], name_bytes;
    uint8_t type, colour;
    uint32_t left, right, child;
    uint8_t unused[36];
    uint32_t first_sector, size, size_high; /* Old programs leave rubbish in the last. */
} Entry;

static_assert(sizeof(Header) == 512 && sizeof(Entry) == 128, "both are copied as they lie in the file");

typedef struct {
    const Workbook *book;
    Header header;
    size_t sector_bytes;
    Buffer table, small_table; /* uint32_t: for each sector, the next of its stream. */
    Buffer directory, scratch;
} Compound;

static Status broken(Error *error) { return workbook_damaged(error, "it is cut off, or its sectors do not link up"); }

static Status append_sectors(const Compound *file, uint32_t first, size_t size, Buffer *out, Error *error) {
    const Workbook *book = file->book;
    uint64_t offset = ((uint64_t)first + 1) * file->sector_bytes;
    if (offset + size > book->object->size || out->size + size > book->object->size) return broken(error);
    if (out->size + size > XLS_BYTES_MAX)
        return error_set(error, SILT_LIMIT, "the workbook is past the limit of %zu MiB for .xls", XLS_BYTES_MAX / MIB);
    if (!buffer_resize(out, out->size + size)) return error_no_memory(error);
    return store_read(book->store, book->object, offset, size, out->data + out->size - size, error);
}

static uint32_t next_sector(const Buffer *table, uint32_t sector) {
    return sector < BUFFER_COUNT(table, uint32_t) ? BUFFER_ITEMS(table, uint32_t)[sector] : UINT32_MAX;
}

/* With a size of SIZE_MAX, all of the chain. One that loops soon grows past the file's own size. */
static Status read_chain(const Compound *file, uint32_t sector, size_t size, Buffer *out, Error *error) {
    while (out->size < size && sector <= LAST_SECTOR_MAX) {
        uint32_t first = sector, count = 1;
        for (; (sector = next_sector(&file->table, sector)) == first + count && sector <= LAST_SECTOR_MAX;) count++;
        TRY(append_sectors(file, first, MIN(count * file->sector_bytes, size - out->size), out, error));
    }
    return out->size == size || size == SIZE_MAX ? SILT_OK : broken(error);
}

/* The header lists the table's first sectors. Index sectors list the rest, and each ends with the next of them. */
static Status read_table(Compound *file, Error *error) {
    const uint32_t *listed = file->header.table_sectors;
    size_t listed_count = HEADER_TABLE_SECTORS;
    uint32_t index_sector = file->header.first_index_sector;
    for (uint32_t left = file->header.table_sector_count; left; left--, listed_count--) {
        if (!listed_count) {
            file->scratch.size = 0;
            TRY(append_sectors(file, index_sector, file->sector_bytes, &file->scratch, error));
            listed = BUFFER_ITEMS(&file->scratch, uint32_t);
            listed_count = BUFFER_COUNT(&file->scratch, uint32_t) - 1;
            index_sector = listed[listed_count];
        }
        TRY(append_sectors(file, *listed++, file->sector_bytes, &file->table, error));
    }
    return SILT_OK;
}

/* `name` is in lower case. */
static bool is_named(const Entry *entry, const char *name) {
    uint8_t narrow[NAME_UNITS];
    size_t size = 0;
    for (; size < NAME_UNITS && entry->name[size]; size++) narrow[size] = (uint8_t)MIN(entry->name[size], UINT8_MAX);
    return entry->type && text_is_word((Bytes){narrow, size}, name);
}

/* Among the root's own entries, for embedded objects have the same names. They form a tree, which may be in any order.
 */
static const Entry *find_at_root(Compound *file, const char *name) {
    const Entry *entries = BUFFER_ITEMS(&file->directory, Entry);
    size_t count = BUFFER_COUNT(&file->directory, Entry);
    Buffer *queue = &file->scratch;
    queue->size = 0;
    BUFFER_PUSH(queue, entries[0].child);
    for (size_t i = 0; i < BUFFER_COUNT(queue, uint32_t) && i <= 2 * count; i++) {
        uint32_t index = BUFFER_ITEMS(queue, uint32_t)[i];
        if (index >= count) continue;
        if (is_named(&entries[index], name)) return &entries[index];
        BUFFER_PUSH(queue, entries[index].left);
        BUFFER_PUSH(queue, entries[index].right);
    }
    return NULL;
}

/* Small streams lie in small sectors, inside the root's own stream. */
static Status read_small_stream(Compound *file, const Entry *stream, Buffer *out, Error *error) {
    const Entry *root = BUFFER_ITEMS(&file->directory, Entry);
    file->scratch.size = 0;
    TRY(read_chain(file, root->first_sector, root->size, &file->scratch, error));
    TRY(read_chain(file, file->header.first_small_table_sector, SIZE_MAX, &file->small_table, error));
    for (uint32_t sector = stream->first_sector; out->size < stream->size;
         sector = next_sector(&file->small_table, sector)) {
        size_t offset = (size_t)sector * SMALL_SECTOR_BYTES;
        size_t size = MIN((size_t)SMALL_SECTOR_BYTES, stream->size - out->size);
        if (offset + size > file->scratch.size) return broken(error);
        buffer_append(out, file->scratch.data + offset, size);
        TRY(buffer_status(out, error));
    }
    return SILT_OK;
}

/* [MS-OFFCRYPTO] 2.2 and 2.3.4. An .xls under rights management also has a workbook, which holds only a notice. */
static Status check_not_encrypted(Compound *file, Error *error) {
    if (!find_at_root(file, "encryptedpackage") && !find_at_root(file, "\tdrmcontent")) return SILT_OK;
    return workbook_refuse_encrypted(!find_at_root(file, "encryptioninfo"), error);
}

static Status read_workbook(Compound *file, Buffer *out, Error *error) {
    const Workbook *book = file->book;
    if (book->object->size < sizeof file->header) return broken(error);
    TRY(store_read(book->store, book->object, 0, sizeof file->header, &file->header, error));
    if (file->header.sector_shift != 9 && file->header.sector_shift != 12) return broken(error);
    file->sector_bytes = (size_t)1 << file->header.sector_shift;
    TRY(read_table(file, error));
    TRY(read_chain(file, file->header.first_directory_sector, SIZE_MAX, &file->directory, error));
    if (!file->directory.size) return broken(error);
    TRY(check_not_encrypted(file, error));
    const Entry *stream = find_at_root(file, "workbook");
    if (!stream) stream = find_at_root(file, "book"); /* Excel 5 and 95 */
    TRY(buffer_status(&file->scratch, error));
    if (!stream) return error_set(error, SILT_CORRUPT, "it is an Office file with no workbook in it");
    if (stream->size < SMALL_STREAM_BYTES) return read_small_stream(file, stream, out, error);
    return read_chain(file, stream->first_sector, stream->size, out, error);
}

Status compound_read_workbook(const Workbook *book, Buffer *out, Error *error) {
    Compound file = {book};
    Status status = read_workbook(&file, out, error);
    Buffer *buffers[] = {&file.table, &file.small_table, &file.directory, &file.scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    return status;
}
