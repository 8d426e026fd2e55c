/* json_reader.h: JSON (RFC 8259) as a tree that points into the text. Numbers keep their digits, and strings are
 * decoded only when asked for.
 * A zeroed JsonReader is ready. Its tree lasts until the next read, and borrows the text. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

enum { JSON_DEPTH_MAX = 512 };

typedef enum { JSON_NULL, JSON_FALSE, JSON_TRUE, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT } JsonKind;

typedef struct {
    JsonKind kind;
    Bytes key;    /* Decoded; empty outside an object. */
    Bytes source; /* As written, with its quotes or brackets. */
    size_t count; /* Of an array's items or an object's members. */
    size_t step;  /* To the next of its parent's; 0 for the last. */
} Json;

typedef struct {
    Buffer values;
    Arena keys;
} JsonReader;

/* Reads text that is exactly one value. SILT_CORRUPT and SILT_LIMIT give the line, and the column in bytes. */
MUST_USE Status json_read(JsonReader *reader, Bytes text, const Json **out, Error *error);
/* Reads the next of a run of values, such as JSON Lines. *out is NULL at the end. */
MUST_USE Status json_read_next(JsonReader *reader, Cursor *text, const Json **out, Error *error);
void json_reader_free(JsonReader *reader);

/* All that follow take NULL for a value that is absent. */

static inline bool json_is(const Json *value, JsonKind kind) { return value && value->kind == kind; }
static inline const Json *json_first(const Json *parent) { return parent && parent->count ? parent + 1 : NULL; }
static inline const Json *json_next(const Json *value) { return value && value->step ? value + value->step : NULL; }
/* The first member with this key; NULL if there is none. */
const Json *json_member(const Json *object, const char *key);

/* False unless it is written as a whole number, and fits. */
bool json_integer(const Json *value, int64_t *out);
/* Decodes a string, with a NUL after it. Half a surrogate pair becomes U+FFFD.
 * The data is NULL if it is no string, or if memory runs out. */
Bytes json_string(const Json *value, Arena *arena);
