#include "parquet/dictionary_kernel.h"

#include <xxhash.h>

#include "base/block.h"

#define MISSING UINT32_MAX

size_t KERNEL(dictionary_words_needed)(const Values *values) {
    if (values->form != FORM_BYTES) return values->form == FORM_INT128 ? 2 : 1;
    uint32_t sizes = 0;
    for (size_t i = 0; i < values->count; i++) sizes |= values->ends[i] - values->starts[i];
    return sizes < 8 ? 1 : sizes < 16 ? 2 : KEY_WORDS_MAX;
}

static ALWAYS_INLINE void make_text_keys(Values block, size_t word_count, KeyBlock *restrict out) {
    for (size_t i = 0; i < block.count; i++)
        for (size_t word = 0; word < word_count; word++)
            out->words[word][i] = load_u64(block.data + block.starts[i] + 8 * word);
    uint64_t sizes = 0;
    for (size_t i = 0; i < block.count; i++) {
        uint64_t size = block.ends[i] - block.starts[i];
        for (size_t word = 0; word < word_count; word++) {
            /* In two steps, since one shift cannot move all 64 bits out. */
            int64_t beyond = (int64_t)(8 * word + 8 - size);
            uint64_t half = 4 * (uint64_t)MIN(MAX(beyond, 0), 8);
            out->words[word][i] = out->words[word][i] << half << half >> half >> half;
        }
        out->words[word_count - 1][i] |= size << 56;
        sizes |= size;
    }
    if (sizes <= KEY_TEXT_MAX) return;
    for (size_t i = 0; i < block.count; i++) {
        Bytes value = values_bytes(&block, i);
        if (value.size <= KEY_TEXT_MAX) continue;
        out->words[0][i] = XXH3_64bits(value.data, value.size);
        out->words[KEY_WORDS_MAX - 1][i] = ~(uint64_t)value.size;
    }
}

static ALWAYS_INLINE void make_keys(Values block, size_t word_count, KeyBlock *restrict out) {
    static const uint64_t factors[KEY_WORDS_MAX] = {0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB,
                                                    0xD6E8FEB86659FD93};
    if (block.form == FORM_BYTES)
        make_text_keys(block, word_count, out);
    else if (form_width(block.form) == 4)
        for (size_t i = 0; i < block.count; i++) out->words[0][i] = load_u32(block.data + 4 * i);
    else
        for (size_t i = 0; i < block.count; i++)
            for (size_t word = 0; word < word_count; word++)
                out->words[word][i] = load_u64(block.data + 8 * (i * word_count + word));
    for (size_t i = 0; i < block.count; i++) {
        uint64_t hash = 0;
        for (size_t word = 0; word < word_count; word++)
            hash += (out->words[word][i] ^ out->words[word][i] >> 32) * factors[word];
        out->hashes[i] = (uint32_t)((hash ^ hash >> 32) * factors[0] >> 32);
    }
}

void KERNEL(dictionary_make_keys)(const Values *block, size_t word_count, KeyBlock *out) {
    switch (word_count) {
    case 1: make_keys(*block, 1, out); break;
    case 2: make_keys(*block, 2, out); break;
    default: make_keys(*block, KEY_WORDS_MAX, out);
    }
}

static ALWAYS_INLINE void list_misses(const uint32_t *numbers, size_t count, Misses *misses) {
    uint8_t missed[KEY_BLOCK_VALUES] = {0};
    for (size_t i = 0; i < count; i++) missed[i] = numbers[i] == MISSING;
    misses->count = 0;
    for (uint32_t done = 0; done < count; done += BLOCK_BYTES) {
        uint64_t bits = block_equal(block_load(missed + done), 1);
        if (!bits) continue;
        bits_list(bits, done, misses->positions + misses->count);
        misses->count += bits_count(bits);
    }
}

static ALWAYS_INLINE void probe_hashed(const Dictionary *dictionary, const KeyBlock *restrict keys, size_t count,
                                       size_t word_count, uint32_t *restrict out) {
    const uint32_t *slots = BUFFER_ITEMS(&dictionary->slots, uint32_t);
    const uint64_t *held = BUFFER_ITEMS(&dictionary->keys, uint64_t);
    uint32_t mask = (uint32_t)dictionary->hashed_slot_count - 1;
    uint64_t differences[KEY_BLOCK_VALUES];
    for (size_t i = 0; i < count; i++) out[i] = slots[keys->hashes[i] & mask];
    for (size_t i = 0; i < count; i++) {
        uint64_t difference = 0;
        for (size_t word = 0; word < word_count; word++)
            difference |= held[out[i] * word_count + word] ^ keys->words[word][i];
        differences[i] = difference;
    }
    for (size_t i = 0; i < count; i++) out[i] = (out[i] - 1) | (0 - (uint32_t)(differences[i] != 0));
}

void KERNEL(dictionary_probe_hashed)(const Dictionary *dictionary, const Values *block, const KeyBlock *keys,
                                     uint32_t *out, Misses *misses) {
    switch (dictionary->word_count) {
    case 1: probe_hashed(dictionary, keys, block->count, 1, out); break;
    case 2: probe_hashed(dictionary, keys, block->count, 2, out); break;
    default: probe_hashed(dictionary, keys, block->count, KEY_WORDS_MAX, out);
    }
    if (dictionary->has_long_text)
        for (size_t i = 0; i < block->count; i++)
            if (out[i] != MISSING && !dictionary_confirm(dictionary, out[i], values_bytes(block, i))) out[i] = MISSING;
    list_misses(out, block->count, misses);
}

static ALWAYS_INLINE void probe_direct(const Dictionary *dictionary, Values block, size_t width,
                                       uint32_t *restrict out) {
    const uint32_t *slots = BUFFER_ITEMS(&dictionary->slots, uint32_t);
    int64_t base = dictionary->base;
    for (size_t i = 0; i < block.count; i++) out[i] = slots[load_integer(block.data, width, i) - base] - 1;
}

void KERNEL(dictionary_probe_direct)(const Dictionary *dictionary, const Values *block, uint32_t *out, Misses *misses) {
    if (block->form == FORM_INT32)
        probe_direct(dictionary, *block, 4, out);
    else
        probe_direct(dictionary, *block, 8, out);
    list_misses(out, block->count, misses);
}
