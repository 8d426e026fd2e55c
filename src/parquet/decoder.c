#include "parquet/decoder.h"

#include "parquet/thrift.h"
#include "parquet/values.h"

static Status damaged(Error *error) { return error_set(error, SILT_CORRUPT, "the values of a page are damaged"); }

Status decoder_reserve(Column *out, uint64_t size, Error *error) {
    if (size > BATCH_COLUMN_BYTES_MAX - out->values.size)
        return error_set(error, SILT_LIMIT, "one batch of rows holds more than %zu MiB", BATCH_COLUMN_BYTES_MAX / MIB);
    return buffer_reserve(&out->values, size) ? SILT_OK : error_no_memory(error);
}

/* ---- Deltas ---- */

static bool delta_begin(DeltaDecoder *delta, Cursor cursor) {
    *delta = (DeltaDecoder){cursor};
    uint64_t block_size, first;
    if (!cursor_take_varint(&delta->cursor, &block_size) ||
        !cursor_take_varint(&delta->cursor, &delta->miniblock_count) ||
        !cursor_take_varint(&delta->cursor, &delta->left) || !cursor_take_varint(&delta->cursor, &first))
        return false;
    if (!delta->miniblock_count || block_size > INT32_MAX || block_size % delta->miniblock_count) return false;
    delta->miniblock_size = block_size / delta->miniblock_count;
    delta->last = (uint64_t)zigzag_decode(first);
    return delta->miniblock_size && delta->miniblock_size % PACK_GROUP == 0;
}

static bool delta_next_miniblock(DeltaDecoder *delta) {
    if (!delta->widths.size) {
        uint64_t min_delta;
        if (!cursor_take_varint(&delta->cursor, &min_delta) ||
            !cursor_take(&delta->cursor, delta->miniblock_count, &delta->widths))
            return false;
        delta->min_delta = (uint64_t)zigzag_decode(min_delta);
    }
    delta->width = delta->widths.data[0];
    delta->widths = bytes_from(delta->widths, 1);
    /* Some writers leave out the padding of the last one. */
    Bytes packed;
    size_t size = MIN(delta->miniblock_size / 8 * delta->width, cursor_left(&delta->cursor));
    if (delta->width > 64 || !cursor_take(&delta->cursor, size, &packed)) return false;
    delta->packed = packed.data;
    delta->packed_bit = 0;
    delta->packed_left = delta->width ? size * 8 / delta->width : delta->miniblock_size;
    return true;
}

/* Writes the low `width` bytes of each into a Buffer. */
static bool delta_take(DeltaDecoder *delta, size_t count, size_t width, uint8_t *out) {
    if (count > delta->left) return false;
    delta->left -= count;
    size_t done = 0;
    if (count && !delta->started) {
        delta->started = true;
        store_u64(out + done++ * width, delta->last);
    }
    while (done < count) {
        if (!delta->packed_left && !delta_next_miniblock(delta)) return false;
        size_t step = MIN(count - done, delta->packed_left);
        uint64_t mask = delta->width ? UINT64_MAX >> (64 - delta->width) : 0, last = delta->last;
        uint64_t bit = delta->packed_bit;
        for (size_t end = done + step; done < end; done++, bit += delta->width) {
            last += delta->min_delta + (load_bits(delta->packed, bit) & mask);
            store_u64(out + done * width, last);
        }
        delta->last = last;
        delta->packed_bit = bit;
        delta->packed_left -= step;
    }
    return true;
}

/* Begins a stream of deltas at the cursor, and moves the cursor to what follows it. */
static bool delta_split_off(DeltaDecoder *delta, Cursor *cursor) {
    if (!delta_begin(delta, *cursor)) return false;
    DeltaDecoder skipper = *delta;
    for (uint64_t passed = 1; passed < delta->left; passed += delta->miniblock_size)
        if (!delta_next_miniblock(&skipper) || !skipper.packed_left) return false;
    *cursor = skipper.cursor;
    return true;
}

/* ---- Byte arrays ---- */

static Status take_plain_bytes(Decoder *decoder, size_t count, Column *out, Error *error) {
    Cursor cursor = decoder->cursor;
    if (count > cursor_left(&cursor) / sizeof(uint32_t)) return damaged(error);
    TRY(decoder_reserve(out, cursor_left(&cursor), error));
    if (!buffer_reserve(&out->offsets, count * sizeof(int32_t))) return error_no_memory(error);
    int32_t *offsets = column_offsets(out) + BUFFER_COUNT(&out->offsets, int32_t);
    uint8_t *data = out->values.data;
    size_t end = out->values.size;
    for (size_t i = 0; i < count; i++) {
        Bytes size, value;
        if (!cursor_take(&cursor, sizeof(uint32_t), &size) || !cursor_take(&cursor, load_u32(size.data), &value))
            return damaged(error);
        copy_padded(data + end, value);
        end += value.size;
        offsets[i] = (int32_t)end;
    }
    decoder->cursor = cursor;
    out->values.size = end;
    out->offsets.size += count * sizeof(int32_t);
    return SILT_OK;
}

/* DELTA_LENGTH_BYTE_ARRAY is DELTA_BYTE_ARRAY without the prefixes. */
static Status take_delta_bytes(Decoder *decoder, size_t count, Column *out, Error *error) {
    size_t fixed_size = leaf_stored_width(decoder->leaf);
    decoder->scratch.size = 0;
    buffer_append_zeros(&decoder->scratch, 2 * count * sizeof(uint64_t));
    TRY(buffer_status(&decoder->scratch, error));
    uint64_t *sizes = BUFFER_ITEMS(&decoder->scratch, uint64_t), *prefixes = sizes + count;
    if (!delta_take(&decoder->numbers, count, sizeof *sizes, (uint8_t *)sizes) ||
        (decoder->encoding == ENCODING_DELTA_BYTE_ARRAY &&
         !delta_take(&decoder->prefixes, count, sizeof *prefixes, (uint8_t *)prefixes)))
        return damaged(error);
    Buffer *previous = &decoder->previous;
    for (size_t i = 0; i < count; i++) {
        Bytes suffix;
        if ((uint32_t)prefixes[i] > previous->size || !cursor_take(&decoder->cursor, (uint32_t)sizes[i], &suffix))
            return damaged(error);
        previous->size = (uint32_t)prefixes[i];
        buffer_append_bytes(previous, suffix);
        if (fixed_size && previous->size != fixed_size) return damaged(error);
        TRY(decoder_reserve(out, previous->size, error));
        buffer_append_bytes(&out->values, buffer_bytes(previous));
        int32_t end = (int32_t)out->values.size;
        if (!fixed_size) BUFFER_PUSH(&out->offsets, end);
    }
    TRY(buffer_status(previous, error));
    return buffer_status(&out->offsets, error);
}

/* ---- Values of one size ---- */

static bool take_booleans(Decoder *decoder, size_t count, uint8_t *out) {
    if (decoder->encoding == ENCODING_PLAIN) {
        if (bits_size(decoder->taken + count) > decoder->cursor.size) return false;
        for (size_t i = 0; i < count; i++) out[i] = bit_get(decoder->cursor.data, decoder->taken + i);
        return true;
    }
    uint32_t *numbers = BUFFER_ITEMS(&decoder->scratch, uint32_t);
    if (!rle_take(&decoder->booleans, count, numbers)) return false;
    for (size_t i = 0; i < count; i++) out[i] = numbers[i] & 1;
    return true;
}

static bool take_split(const Decoder *decoder, size_t count, size_t width, uint8_t *out) {
    size_t total = decoder->cursor.size / width;
    if (decoder->cursor.size % width || count > total - decoder->taken) return false;
    for (size_t byte = 0; byte < width; byte++) {
        const uint8_t *stream = decoder->cursor.data + byte * total + decoder->taken;
        for (size_t i = 0; i < count; i++) out[i * width + byte] = stream[i];
    }
    return true;
}

static Status take_fixed(Decoder *decoder, size_t count, Column *out, Error *error) {
    bool is_boolean = decoder->leaf->element->physical == PHYSICAL_BOOLEAN, taken;
    size_t width = is_boolean ? 1 : leaf_stored_width(decoder->leaf);
    TRY(decoder_reserve(out, count * width, error));
    if (decoder->encoding == ENCODING_RLE && !buffer_resize(&decoder->scratch, count * sizeof(uint32_t)))
        return error_no_memory(error);
    uint8_t *to = out->values.data + out->values.size;
    if (is_boolean)
        taken = take_booleans(decoder, count, to);
    else if (decoder->encoding == ENCODING_PLAIN)
        taken = cursor_copy(&decoder->cursor, count * width, to);
    else if (decoder->encoding == ENCODING_BYTE_STREAM_SPLIT)
        taken = take_split(decoder, count, width, to);
    else
        taken = delta_take(&decoder->numbers, count, width, to);
    if (!taken) return damaged(error);
    out->values.size += count * width;
    decoder->taken += count;
    return SILT_OK;
}

Status decoder_take(Decoder *decoder, size_t count, Column *out, Error *error) {
    if (decoder->encoding == ENCODING_DELTA_BYTE_ARRAY || decoder->encoding == ENCODING_DELTA_LENGTH_BYTE_ARRAY)
        return take_delta_bytes(decoder, count, out, error);
    if (decoder->leaf->element->physical == PHYSICAL_BYTES) return take_plain_bytes(decoder, count, out, error);
    return take_fixed(decoder, count, out, error);
}

/* False if the encoding does not suit the type, or the header of the values is damaged. */
static bool begin(Decoder *decoder) {
    Physical physical = decoder->leaf->element->physical;
    Cursor *cursor = &decoder->cursor;
    uint32_t size;
    Bytes runs;
    switch (decoder->encoding) {
    case ENCODING_PLAIN: return true;
    case ENCODING_RLE:
        if (!cursor_copy(cursor, sizeof size, &size) || !cursor_take(cursor, size, &runs)) return false;
        decoder->booleans = rle_decoder(runs, 1);
        return physical == PHYSICAL_BOOLEAN;
    case ENCODING_DELTA_BINARY_PACKED:
        return (physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64) && delta_begin(&decoder->numbers, *cursor);
    case ENCODING_DELTA_LENGTH_BYTE_ARRAY:
        return physical == PHYSICAL_BYTES && delta_split_off(&decoder->numbers, cursor);
    case ENCODING_DELTA_BYTE_ARRAY:
        return physical >= PHYSICAL_BYTES && delta_split_off(&decoder->prefixes, cursor) &&
               delta_split_off(&decoder->numbers, cursor);
    case ENCODING_BYTE_STREAM_SPLIT: return leaf_stored_width(decoder->leaf) > 0;
    default: return false;
    }
}

Status decoder_begin(Decoder *decoder, const Leaf *leaf, Encoding encoding, Bytes bytes, Error *error) {
    if (encoding >= ENCODING_ALP)
        return error_set(error, SILT_UNSUPPORTED, "cannot read values in %s encoding",
                         encoding == ENCODING_ALP ? "the ALP" : "an unknown");
    decoder->leaf = leaf;
    /* A page of nulls may have no bytes here at all, whatever its encoding. */
    decoder->encoding = bytes.size ? encoding : ENCODING_PLAIN;
    decoder->cursor = cursor_over(bytes);
    decoder->taken = 0;
    /* `previous` stays: parquet-java before 1.8 let a page's first prefix refer to the page before. */
    return begin(decoder) ? SILT_OK : damaged(error);
}

void decoder_free(Decoder *decoder) {
    buffer_free(&decoder->previous);
    buffer_free(&decoder->scratch);
}
