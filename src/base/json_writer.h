/* json_writer.h: compact JSON appended to a Buffer. Start with (JsonWriter){&buffer}; check buffer_status at the end.
 * Each value takes the key that it has in an object, or NULL in an array and at the top.
 * Invariant: the text is UTF-8. A byte that is part of no character becomes U+FFFD. */
#pragma once

#include "base/buffer.h"

typedef struct {
    Buffer *out;
    bool after_value;
} JsonWriter;

void json_begin_object(JsonWriter *writer, const char *key);
void json_end_object(JsonWriter *writer);
void json_begin_array(JsonWriter *writer, const char *key);
void json_end_array(JsonWriter *writer);
/* Ends one line of JSON Lines. */
void json_end_line(JsonWriter *writer);

/* A NULL `value` gives null. */
void json_write_string(JsonWriter *writer, const char *key, const char *value);
void json_write_bytes(JsonWriter *writer, const char *key, Bytes value);
void json_write_integer(JsonWriter *writer, const char *key, int64_t value);
void json_write_boolean(JsonWriter *writer, const char *key, bool value);
/* `json` is already one valid value, such as a number from format.h. */
void json_write_raw(JsonWriter *writer, const char *key, Bytes json);
