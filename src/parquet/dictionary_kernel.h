/* dictionary_kernel.h: looking up a block of values at once.
 * The loops have no branches, so that they vectorise and their cache misses overlap. Each tries only a value's first
 * slot, and lists the few values that are not there for the caller to take one by one. */
#pragma once

#include "parquet/dictionary.h"

enum { KEY_BLOCK_VALUES = 256, KEY_WORDS_MAX = 4, KEY_TEXT_MAX = KEY_WORDS_MAX * 8 - 1 };

/* A key is the value itself; for bytes it ends in their size. Past KEY_TEXT_MAX it holds a hash in place of some. */
typedef struct {
    uint64_t words[KEY_WORDS_MAX][KEY_BLOCK_VALUES];
    uint32_t hashes[KEY_BLOCK_VALUES];
} KeyBlock;

typedef struct {
    size_t count;
    uint32_t positions[KEY_BLOCK_VALUES + 64];
} Misses;

/* 1, 2 or 4. */
typedef size_t DictionaryWordsNeeded(const Values *values);
typedef void DictionaryMakeKeys(const Values *block, size_t word_count, KeyBlock *out);
typedef void DictionaryProbeHashed(const Dictionary *dictionary, const Values *block, const KeyBlock *keys,
                                   uint32_t *out, Misses *misses);
typedef void DictionaryProbeDirect(const Dictionary *dictionary, const Values *block, uint32_t *out, Misses *misses);
KERNEL_DECLARE(DictionaryWordsNeeded, dictionary_words_needed);
KERNEL_DECLARE(DictionaryMakeKeys, dictionary_make_keys);
KERNEL_DECLARE(DictionaryProbeHashed, dictionary_probe_hashed);
KERNEL_DECLARE(DictionaryProbeDirect, dictionary_probe_direct);

/* For a value whose key is that of entry `number`. */
static inline bool dictionary_confirm(const Dictionary *dictionary, size_t number, Bytes value) {
    if (value.size <= KEY_TEXT_MAX) return true;
    size_t start = BUFFER_ITEMS(&dictionary->offsets, uint32_t)[number];
    return memcmp(dictionary->values.data + start, value.data, value.size) == 0;
}

static ALWAYS_INLINE int64_t load_integer(const uint8_t *data, size_t width, size_t index) {
    return width == 4 ? (int32_t)load_u32(data + index * 4) : (int64_t)load_u64(data + index * 8);
}
