#include "source/unpack.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

struct Unpacker {
    bool in_member;
    struct inflate_state gzip;
};

Status unpacker_open(Packing packing, Unpacker **out, Error *error) {
    ASSERT(packing == PACKING_GZIP);
    *out = malloc(sizeof **out);
    if (!*out) return error_no_memory(error);
    (*out)->in_member = false;
    return SILT_OK;
}

void unpacker_close(Unpacker *unpacker) { free(unpacker); }

/* Tapes and some tools pad the last member with zeros, which gzip itself ignores. */
static bool begin_member(Unpacker *unpacker, Cursor *packed) {
    while (cursor_left(packed) && !packed->data[packed->offset]) packed->offset++;
    if (!cursor_left(packed)) return false;
    isal_inflate_init(&unpacker->gzip);
    unpacker->gzip.crc_flag = ISAL_GZIP;
    return unpacker->in_member = true;
}

Status unpacker_run(Unpacker *unpacker, Cursor *packed, size_t size_max, Buffer *out, Error *error) {
    if (!buffer_reserve(out, size_max)) return error_no_memory(error);
    struct inflate_state *gzip = &unpacker->gzip;
    for (size_t end = out->size + size_max;
         out->size < end && (unpacker->in_member || begin_member(unpacker, packed));) {
        gzip->next_in = (uint8_t *)packed->data + packed->offset;
        gzip->avail_in = (uint32_t)cursor_left(packed);
        gzip->next_out = out->data + out->size;
        gzip->avail_out = (uint32_t)(end - out->size);
        int result = isal_inflate(gzip);
        if (result != ISAL_DECOMP_OK)
            return error_set(error, SILT_CORRUPT, "%s",
                             result == ISAL_INVALID_WRAPPER
                                 ? "it holds bytes that are not gzip, though its name says so"
                                 : "the gzip data is damaged");
        packed->offset = packed->size - gzip->avail_in;
        out->size = end - gzip->avail_out;
        unpacker->in_member = gzip->block_state != ISAL_BLOCK_FINISH;
        if (unpacker->in_member && !cursor_left(packed)) break;
    }
    return SILT_OK;
}

Status unpacker_finish(const Unpacker *unpacker, Error *error) {
    if (!unpacker->in_member) return SILT_OK;
    error_format(error, "the gzip data is cut off");
    error_hint(error, "Copy or download the file again.");
    return SILT_CORRUPT;
}
