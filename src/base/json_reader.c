#include "base/json_reader.h"

#include <utf8proc.h>

#include "base/text.h"
#include "base/utf8.h"

enum { HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, SURROGATE_BITS = 10, REPLACEMENT_CHARACTER = 0xFFFD };
#define UNICODE_ESCAPE_SIZE (sizeof "\\u0000" - 1)

/* What follows a backslash, and the byte that it stands for. */
static const uint8_t short_escapes[256] = {
    ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t',
};

/* ---- Strings ---- */

/* The UTF-16 unit in the \u escape that starts `text`; -1 if there is no such escape. */
static int32_t unicode_escape(Bytes text) {
    if (text.size < UNICODE_ESCAPE_SIZE || !bytes_starts_with(text, BYTES("\\u"))) return -1;
    int32_t unit = 0;
    for (size_t i = 2; i < UNICODE_ESCAPE_SIZE; i++) {
        uint8_t digit = text.data[i], letter = (uint8_t)((digit | 0x20) - 'a');
        if (!is_digit(digit) && letter >= 6) return -1;
        unit = unit * 16 + (is_digit(digit) ? digit - '0' : letter + 10);
    }
    return unit;
}

static bool is_surrogate(int32_t unit, int32_t half) { return unit >= half && unit < half + (1 << SURROGATE_BITS); }

static int32_t take_escaped_character(Bytes text, size_t *offset) {
    int32_t first = unicode_escape(bytes_from(text, *offset));
    *offset += UNICODE_ESCAPE_SIZE;
    if (!is_surrogate(first, HIGH_SURROGATE)) return is_surrogate(first, LOW_SURROGATE) ? REPLACEMENT_CHARACTER : first;
    int32_t second = unicode_escape(bytes_from(text, *offset));
    if (!is_surrogate(second, LOW_SURROGATE)) return REPLACEMENT_CHARACTER;
    *offset += UNICODE_ESCAPE_SIZE;
    return 0x10000 + ((first - HIGH_SURROGATE) << SURROGATE_BITS) + (second - LOW_SURROGATE);
}

/* No escape is shorter than what it stands for, so a copy is decoded in place. */
static Bytes decode(Bytes text, Arena *arena) {
    uint8_t *out = (uint8_t *)arena_text(arena, text);
    if (!out) return (Bytes){0};
    const uint8_t *first_escape = memchr(text.data, '\\', text.size);
    size_t size = first_escape ? (size_t)(first_escape - text.data) : text.size;
    for (size_t offset = size; offset < text.size;) {
        if (text.data[offset] != '\\') {
            out[size++] = text.data[offset++];
        } else if (text.data[offset + 1] != 'u') {
            out[size++] = short_escapes[text.data[offset + 1]];
            offset += 2;
        } else {
            size += (size_t)utf8proc_encode_char(take_escaped_character(text, &offset), out + size);
        }
    }
    out[size] = '\0';
    return (Bytes){out, size};
}

/* ---- Tokens ---- */

static Bytes rest_of(const Cursor *text) { return (Bytes){text->data + text->offset, cursor_left(text)}; }
static Bytes taken_since(const Cursor *text, size_t start) { return (Bytes){text->data + start, text->offset - start}; }
static int peek(const Cursor *text) { return cursor_left(text) ? text->data[text->offset] : -1; }

static bool take(Cursor *text, int byte) {
    bool found = peek(text) == byte;
    text->offset += found;
    return found;
}

static void skip_space(Cursor *text) {
    for (int byte; (byte = peek(text)) == ' ' || byte == '\n' || byte == '\r' || byte == '\t';) text->offset++;
}

static Status expected(const Cursor *text, const char *what, Error *error) {
    return error_set(error, SILT_CORRUPT, "%s: expected %s", cursor_left(text) ? "not JSON" : "JSON is cut off", what);
}

/* Moves to the next quote, backslash or control character, eight bytes at a time. */
static void skip_plain_text(Cursor *text) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (; cursor_left(text) >= sizeof ones; text->offset += sizeof ones) {
        uint64_t word = load_u64(text->data + text->offset);
        uint64_t borrows = (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
        uint64_t stops = borrows & ~word & ones * 0x80;
        if (!stops) continue;
        text->offset += (size_t)__builtin_ctzll(stops) / 8;
        return;
    }
    for (int byte; (byte = peek(text)) >= ' ' && byte != '"' && byte != '\\';) text->offset++;
}

static Status take_string(Cursor *text, Error *error) {
    text->offset++;
    for (skip_plain_text(text); peek(text) == '\\'; skip_plain_text(text)) {
        if (cursor_left(text) > 1 && short_escapes[text->data[text->offset + 1]])
            text->offset += 2;
        else if (unicode_escape(rest_of(text)) >= 0)
            text->offset += UNICODE_ESCAPE_SIZE;
        else
            return expected(text, "an escape such as \\n or \\u00e9", error);
    }
    return take(text, '"') ? SILT_OK : expected(text, "the quote that ends a string", error);
}

static bool take_digits(Cursor *text) {
    size_t start = text->offset;
    while (is_digit((uint8_t)peek(text))) text->offset++;
    return text->offset > start;
}

static Status take_number(Cursor *text, Error *error) {
    bool negative = take(text, '-');
    if (!take(text, '0') && !take_digits(text)) return expected(text, negative ? "a digit" : "a value", error);
    if (take(text, '.') && !take_digits(text)) return expected(text, "a digit", error);
    if (!take(text, 'e') && !take(text, 'E')) return SILT_OK;
    if (!take(text, '+')) take(text, '-');
    return take_digits(text) ? SILT_OK : expected(text, "a digit", error);
}

static Status take_word(Cursor *text, const char *word, Error *error) {
    if (!bytes_starts_with(rest_of(text), bytes_of(word))) return expected(text, "a value", error);
    text->offset += strlen(word);
    return SILT_OK;
}

/* ---- The tree ---- */

static Bytes without_quotes(Bytes string) { return (Bytes){string.data + 1, string.size - 2}; }
static Json *value_at(JsonReader *reader, size_t index) { return BUFFER_ITEMS(&reader->values, Json) + index; }

static Status take_key(JsonReader *reader, Cursor *text, Bytes *out, Error *error) {
    skip_space(text);
    size_t start = text->offset;
    if (peek(text) != '"') return expected(text, "a key in quotes", error);
    TRY(take_string(text, error));
    *out = without_quotes(taken_since(text, start));
    if (memchr(out->data, '\\', out->size)) *out = decode(*out, &reader->keys);
    skip_space(text);
    return take(text, ':') ? arena_status(&reader->keys, error) : expected(text, "':'", error);
}

static Status take_value(JsonReader *reader, Cursor *text, Bytes key, unsigned depth, Error *error);

static Status take_children(JsonReader *reader, Cursor *text, Json *parent, unsigned depth, Error *error) {
    if (depth == JSON_DEPTH_MAX)
        return error_set(error, SILT_LIMIT, "JSON is nested more than %d deep", JSON_DEPTH_MAX);
    bool is_object = parent->kind == JSON_OBJECT;
    int closer = is_object ? '}' : ']';
    text->offset++;
    skip_space(text);
    if (take(text, closer)) return SILT_OK;
    for (;;) {
        Bytes key = {0};
        size_t child = BUFFER_COUNT(&reader->values, Json);
        if (is_object) TRY(take_key(reader, text, &key, error));
        TRY(take_value(reader, text, key, depth + 1, error));
        parent->count++;
        skip_space(text);
        if (take(text, closer)) return SILT_OK;
        if (!take(text, ',')) return expected(text, is_object ? "',' or '}'" : "',' or ']'", error);
        value_at(reader, child)->step = BUFFER_COUNT(&reader->values, Json) - child;
    }
}

static JsonKind kind_starting_with(int byte) {
    switch (byte) {
    case '{': return JSON_OBJECT;
    case '[': return JSON_ARRAY;
    case '"': return JSON_STRING;
    case 't': return JSON_TRUE;
    case 'f': return JSON_FALSE;
    case 'n': return JSON_NULL;
    default: return JSON_NUMBER;
    }
}

static Status take_value(JsonReader *reader, Cursor *text, Bytes key, unsigned depth, Error *error) {
    static const char *const words[] = {[JSON_NULL] = "null", [JSON_FALSE] = "false", [JSON_TRUE] = "true"};
    size_t index = BUFFER_COUNT(&reader->values, Json);
    if (!buffer_resize(&reader->values, (index + 1) * sizeof(Json))) return error_no_memory(error);
    skip_space(text);
    size_t start = text->offset;
    Json value = {.kind = kind_starting_with(peek(text)), .key = key};
    switch (value.kind) {
    case JSON_OBJECT:
    case JSON_ARRAY: TRY(take_children(reader, text, &value, depth, error)); break;
    case JSON_STRING: TRY(take_string(text, error)); break;
    case JSON_NUMBER: TRY(take_number(text, error)); break;
    default: TRY(take_word(text, words[value.kind], error));
    }
    value.source = taken_since(text, start);
    *value_at(reader, index) = value;
    return SILT_OK;
}

static Status take_root(JsonReader *reader, Cursor *text, const Json **out, Error *error) {
    reader->values.size = 0;
    arena_free(&reader->keys);
    TRY(take_value(reader, text, (Bytes){0}, 0, error));
    *out = value_at(reader, 0);
    size_t invalid_size = (*out)->source.size - utf8_valid_size((*out)->source);
    text->offset -= invalid_size;
    if (invalid_size) return expected(text, "UTF-8", error);
    skip_space(text);
    return SILT_OK;
}

static Status with_position(Status status, const Cursor *text, Error *error) {
    if (status == SILT_OK) return status;
    error->line = error->column = 1;
    for (size_t i = 0; i < text->offset; i++) {
        error->line += text->data[i] == '\n';
        error->column = text->data[i] == '\n' ? 1 : error->column + 1;
    }
    return status;
}

Status json_read(JsonReader *reader, Bytes text, const Json **out, Error *error) {
    Cursor cursor = cursor_over(text);
    Status status = take_root(reader, &cursor, out, error);
    if (status == SILT_OK && cursor_left(&cursor)) status = expected(&cursor, "nothing after the value", error);
    return with_position(status, &cursor, error);
}

Status json_read_next(JsonReader *reader, Cursor *text, const Json **out, Error *error) {
    *out = NULL;
    skip_space(text);
    return cursor_left(text) ? with_position(take_root(reader, text, out, error), text, error) : SILT_OK;
}

void json_reader_free(JsonReader *reader) {
    buffer_free(&reader->values);
    arena_free(&reader->keys);
}

const Json *json_member(const Json *object, const char *key) {
    if (!json_is(object, JSON_OBJECT)) return NULL;
    Bytes wanted = bytes_of(key);
    const Json *member = json_first(object);
    while (member && !bytes_equal(member->key, wanted)) member = json_next(member);
    return member;
}

bool json_integer(const Json *value, int64_t *out) {
    if (!json_is(value, JSON_NUMBER)) return false;
    bool negative = value->source.data[0] == '-';
    int64_t number = 0;
    for (size_t i = negative; i < value->source.size; i++) {
        int digit = value->source.data[i] - '0';
        if (!is_digit(value->source.data[i]) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, negative ? -digit : digit, &number))
            return false;
    }
    *out = number;
    return true;
}

Bytes json_string(const Json *value, Arena *arena) {
    return json_is(value, JSON_STRING) ? decode(without_quotes(value->source), arena) : (Bytes){0};
}
