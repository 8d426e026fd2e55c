#include "parquet/dictionary.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SLOT_COUNT_MIN = 256,
    SHORT_BYTES_MAX = 15,   /* The last byte of a key holds the size. */
    REPEATS_TO_JUDGE = 16,  /* With fewer expected, their absence may be chance. */
    COLLISIONS_PER_USE = 8, /* Only values chosen to collide come near it. */
};

/* Nearly empty while that costs little cache, since each collision is a mispredicted branch. */
static size_t room_in(size_t slot_count) {
    return slot_count / (slot_count <= 16 * KIB ? 8 : slot_count <= 256 * KIB ? 4 : 2);
}

static size_t key_width(Form form) { return form == FORM_BYTES ? sizeof(Head) : form_width(form); }

static ALWAYS_INLINE Head load_key(const uint8_t *keys, size_t width, size_t index) {
    const uint8_t *key = keys + index * width;
    return (Head){width == 4 ? load_u32(key) : load_u64(key), width == 16 ? load_u64(key + 8) : 0};
}

/* Short values are their own keys. */
static ALWAYS_INLINE Head key_of(Bytes value) {
    if (value.size > SHORT_BYTES_MAX) return (Head){XXH3_64bits(value.data, value.size), ~(uint64_t)value.size};
    Head key = head_of(value);
    key.high |= (uint64_t)value.size << 56;
    return key;
}

static ALWAYS_INLINE size_t first_slot(Head key, size_t mask) {
    Uint128 product = (Uint128)(key.low ^ UINT64_C(0xA0761D6478BD642F)) * (key.high ^ UINT64_C(0x9E3779B97F4A7C15));
    return ((uint64_t)(product >> 64) ^ (uint64_t)product) >> 32 & mask;
}

static ALWAYS_INLINE int64_t load_integer(const uint8_t *data, size_t width, size_t index) {
    return width == 4 ? (int32_t)load_u32(data + index * 4) : (int64_t)load_u64(data + index * 8);
}

static uint32_t *empty_slots(Dictionary *dictionary, size_t count) {
    dictionary->slots.size = 0;
    buffer_append_zeros(&dictionary->slots, count * sizeof(uint32_t));
    return dictionary->slots.failed ? NULL : BUFFER_ITEMS(&dictionary->slots, uint32_t);
}

/* ---- Integers that lie close together ---- */

/* Whether the slots can reach all of [min, max]. Once they cannot, the chunk stays hashed. */
static bool reach_directly(Dictionary *dictionary, Int128 min, Int128 max) {
    size_t reach = BUFFER_COUNT(&dictionary->slots, uint32_t), width = form_width(dictionary->form);
    if (reach && !dictionary->direct) return false;
    if (reach && min >= dictionary->base && max < (Int128)dictionary->base + (Int128)reach) return true;
    if (reach) {
        min = MIN(min, dictionary->base);
        max = MAX(max, (Int128)dictionary->base + (Int128)reach - 1);
    }
    Int128 margin = (max - min) / 8 + 8;
    min = MAX(min - margin, INT64_MIN);
    max = MIN(max + margin, INT64_MAX);
    dictionary->slots.size = 0;
    uint32_t *slots =
        max - min < 4 * (Int128)dictionary->count_max ? empty_slots(dictionary, (size_t)(max - min) + 1) : NULL;
    dictionary->direct = slots;
    if (!slots) return false;
    dictionary->base = (int64_t)min;
    for (size_t i = 0; i < dictionary->count; i++)
        slots[load_integer(dictionary->keys.data, width, i) - dictionary->base] = (uint32_t)i + 1;
    return true;
}

static ALWAYS_INLINE bool encode_directly(Dictionary *dictionary, const Values *values, size_t width, uint32_t *out) {
    size_t most = MIN(dictionary->count + values->count, BUFFER_COUNT(&dictionary->slots, uint32_t));
    if (!buffer_resize(&dictionary->keys, most * width)) return false;
    uint32_t *slots = BUFFER_ITEMS(&dictionary->slots, uint32_t), count = (uint32_t)dictionary->count;
    uint8_t *keys = dictionary->keys.data;
    const uint8_t *data = values->data;
    int64_t base = dictionary->base;
    for (size_t i = 0, end = values->count; i < end; i++) {
        int64_t value = load_integer(data, width, i);
        uint32_t number = slots[value - base];
        if (UNLIKELY(!number)) {
            memcpy(keys + count * width, &value, width);
            number = slots[value - base] = ++count;
        }
        out[i] = number - 1;
    }
    dictionary->count = count;
    return true;
}

/* ---- All else ---- */

static bool make_room(Dictionary *dictionary) {
    size_t slot_count = MAX(dictionary->hashed_slot_count, (size_t)SLOT_COUNT_MIN), width = key_width(dictionary->form);
    if (dictionary->slots.size && dictionary->count < room_in(slot_count)) return true;
    while (dictionary->count >= room_in(slot_count)) slot_count *= slot_count < 256 * KIB ? 4 : 2;
    dictionary->hashed_slot_count = slot_count;
    uint32_t *slots = empty_slots(dictionary, slot_count);
    if (!slots || !buffer_resize(&dictionary->keys, room_in(slot_count) * width)) return false;
    for (size_t i = 0; i < dictionary->count; i++) {
        size_t slot = first_slot(load_key(dictionary->keys.data, width, i), slot_count - 1);
        while (slots[slot]) slot = (slot + 1) & (slot_count - 1);
        slots[slot] = (uint32_t)i + 1;
    }
    return true;
}

static bool has_text(const Dictionary *dictionary, size_t number, Bytes value) {
    size_t start = BUFFER_ITEMS(&dictionary->offsets, uint32_t)[number];
    return memcmp(dictionary->text.data + start, value.data, value.size) == 0;
}

static bool add_text(Dictionary *dictionary, Bytes value) {
    if (!dictionary->offsets.size) buffer_append_zeros(&dictionary->offsets, sizeof(uint32_t));
    if (dictionary->text.size + value.size > dictionary->bytes_max || !buffer_reserve(&dictionary->text, value.size))
        return false;
    buffer_append_bytes(&dictionary->text, value);
    uint32_t end = (uint32_t)dictionary->text.size;
    BUFFER_PUSH(&dictionary->offsets, end);
    return !dictionary->offsets.failed;
}

/* Goes on from *done until the values or the room run out. A width of 0 means bytes. */
static ALWAYS_INLINE bool encode_hashed(Dictionary *dictionary, Values values, size_t width, size_t *done,
                                        uint32_t *out) {
    uint32_t *slots = BUFFER_ITEMS(&dictionary->slots, uint32_t);
    uint8_t *keys = dictionary->keys.data;
    size_t mask = dictionary->hashed_slot_count - 1, room = room_in(mask + 1), stride = width ? width : sizeof(Head);
    size_t i = *done, count = dictionary->count, collision_count = 0;
    for (; i < values.count && count < room; i++) {
        Bytes value = width ? (Bytes){0} : values_bytes(&values, i);
        Head key = width ? load_key(values.data, width, i) : key_of(value);
        for (size_t slot = first_slot(key, mask);; slot = (slot + 1) & mask, collision_count++) {
            uint32_t number = slots[slot];
            if (UNLIKELY(!number)) {
                if (!width && !add_text(dictionary, value)) return false;
                memcpy(keys + count * stride, &key, stride);
                out[i] = (uint32_t)count;
                slots[slot] = (uint32_t)++count;
                break;
            }
            Head held = load_key(keys, stride, --number);
            if (LIKELY(!((held.low ^ key.low) | (held.high ^ key.high))) &&
                (value.size <= SHORT_BYTES_MAX || has_text(dictionary, number, value))) {
                out[i] = number;
                break;
            }
        }
    }
    *done = i;
    dictionary->count = count;
    dictionary->collision_count += collision_count;
    return true;
}

static bool encode(Dictionary *dictionary, const Values *values, const Extremes *extremes, uint32_t *out) {
    size_t width = form_width(values->form);
    if (extremes && reach_directly(dictionary, extremes->min.integer, extremes->max.integer))
        return width == 4 ? encode_directly(dictionary, values, 4, out) : encode_directly(dictionary, values, 8, out);
    bool going = true;
    for (size_t done = 0; going && done < values->count;) {
        if (dictionary->count > dictionary->count_max || !make_room(dictionary)) return false;
        switch (width) {
        case 0: going = encode_hashed(dictionary, *values, 0, &done, out); break;
        case 4: going = encode_hashed(dictionary, *values, 4, &done, out); break;
        case 8: going = encode_hashed(dictionary, *values, 8, &done, out); break;
        default: going = encode_hashed(dictionary, *values, 16, &done, out);
        }
    }
    return going;
}

/* Values drawn evenly from as many as will fit would have repeated so often by now. Half as often means that there are
 * too many, which shows within the first few thousand. */
static bool pays(const Dictionary *dictionary) {
    if (dictionary->count > dictionary->count_max) return false;
    if (dictionary->collision_count > (dictionary->use_count + SLOT_COUNT_MIN) * COLLISIONS_PER_USE) return false;
    if (dictionary->count * 2 <= dictionary->use_count) return true;
    double uses = (double)dictionary->use_count, count = (double)dictionary->count;
    double fitting =
        MIN((double)dictionary->count_max, (double)dictionary->bytes_max * count / (double)(dictionary->text.size + 1));
    double expected_repeats = uses + fitting * expm1(-uses / fitting);
    return expected_repeats < REPEATS_TO_JUDGE || uses - count >= expected_repeats / 2;
}

bool dictionary_encode(Dictionary *dictionary, const Values *values, size_t uses, const Extremes *extremes,
                       uint32_t *out) {
    size_t count_before = dictionary->count;
    dictionary->use_count += values->count * uses;
    if (encode(dictionary, values, extremes, out) && pays(dictionary)) return true;
    dictionary->count = count_before;
    dictionary->hashed_slot_count = dictionary->slots.size = 0;
    return false;
}

Values dictionary_values(const Dictionary *dictionary) {
    if (dictionary->form != FORM_BYTES || !dictionary->count)
        return (Values){dictionary->form, dictionary->count, dictionary->keys.data};
    const uint32_t *offsets = BUFFER_ITEMS(&dictionary->offsets, uint32_t);
    return (Values){FORM_BYTES, dictionary->count, dictionary->text.data, offsets, offsets + 1};
}

size_t dictionary_memory(const Dictionary *dictionary) {
    return dictionary->keys.size + dictionary->text.size + dictionary->offsets.size + dictionary->slots.size;
}

void dictionary_clear(Dictionary *dictionary) {
    dictionary->count = dictionary->use_count = dictionary->collision_count = 0;
    dictionary->keys.size = dictionary->text.size = dictionary->offsets.size = dictionary->slots.size = 0;
    dictionary->direct = false;
}

void dictionary_free(Dictionary *dictionary) {
    buffer_free(&dictionary->keys);
    buffer_free(&dictionary->text);
    buffer_free(&dictionary->offsets);
    buffer_free(&dictionary->slots);
    *dictionary = (Dictionary){dictionary->form, dictionary->count_max, dictionary->bytes_max};
}
