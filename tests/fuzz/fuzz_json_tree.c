/* Whatever base/json_reader.h accepts is written out again, and must then read back to the same text. */
#include "base/json_reader.h"
#include "base/json_writer.h"
#include "fuzz.h"

static void write_value(JsonWriter *writer, const char *key, const Json *value, Arena *arena) {
    int64_t integer;
    if (json_is(value, JSON_OBJECT)) {
        json_begin_object(writer, key);
        for (const Json *member = json_first(value); member; member = json_next(member))
            write_value(writer, arena_text(arena, member->key), member, arena);
        json_end_object(writer);
    } else if (json_is(value, JSON_ARRAY)) {
        json_begin_array(writer, key);
        for (const Json *item = json_first(value); item; item = json_next(item)) write_value(writer, NULL, item, arena);
        json_end_array(writer);
    } else if (json_is(value, JSON_STRING)) {
        json_write_bytes(writer, key, json_string(value, arena));
    } else if (json_integer(value, &integer)) {
        json_write_integer(writer, key, integer);
    } else {
        json_write_raw(writer, key, value->source);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    JsonReader reader = {0};
    Arena arena = {0};
    Buffer once = {0}, twice = {0};
    Error error;
    const Json *value;
    for (Cursor text = {data, size}; json_read_next(&reader, &text, &value, &error) == SILT_OK && value;) {
        once.size = twice.size = 0;
        write_value(&(JsonWriter){&once}, NULL, value, &arena);
        MUST(json_read(&reader, buffer_bytes(&once), &value, &error));
        write_value(&(JsonWriter){&twice}, NULL, value, &arena);
        ASSERT(bytes_equal(buffer_bytes(&once), buffer_bytes(&twice)));
    }
    buffer_free(&once);
    buffer_free(&twice);
    arena_free(&arena);
    json_reader_free(&reader);
    return 0;
}
