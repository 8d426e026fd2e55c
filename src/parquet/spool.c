#include "parquet/spool.h"

#include <stdlib.h>

static uint8_t *place_of(const Spool *spool, size_t offset) {
    return BUFFER_ITEMS(&spool->blocks, uint8_t *)[offset / spool->block_bytes] + offset % spool->block_bytes;
}

static size_t room_after(const Spool *spool, size_t offset) { return spool->block_bytes - offset % spool->block_bytes; }

static bool add_block(Spool *spool) {
    uint8_t *block = buffer_reserve(&spool->blocks, sizeof block) ? malloc(spool->block_bytes) : NULL;
    if (!block) return false;
    BUFFER_ITEMS(&spool->blocks, uint8_t *)[BUFFER_COUNT(&spool->blocks, uint8_t *)] = block;
    spool->blocks.size += sizeof block;
    return true;
}

Status spool_append(Spool *spool, Bytes bytes, Error *error) {
    while (bytes.size) {
        bool full = spool->size == BUFFER_COUNT(&spool->blocks, uint8_t *) * spool->block_bytes;
        if (full && !add_block(spool)) return error_no_memory(error);
        size_t size = MIN(bytes.size, room_after(spool, spool->size));
        memcpy(place_of(spool, spool->size), bytes.data, size);
        spool->size += size;
        bytes = bytes_from(bytes, size);
    }
    return SILT_OK;
}

Bytes spool_bytes_at(const Spool *spool, size_t offset) {
    return (Bytes){place_of(spool, offset), MIN(spool->size - offset, room_after(spool, offset))};
}

void spool_free(Spool *spool) {
    for (size_t i = 0; i < BUFFER_COUNT(&spool->blocks, uint8_t *); i++)
        free(BUFFER_ITEMS(&spool->blocks, uint8_t *)[i]);
    buffer_free(&spool->blocks);
    spool->size = 0;
}
