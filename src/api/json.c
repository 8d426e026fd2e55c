#include <inttypes.h>
#include <stdio.h>

#include "base/json_writer.h"

static const char *const status_names[] = {
    [SILT_OK] = "ok",
    [SILT_USAGE] = "usage",
    [SILT_NOT_FOUND] = "not_found",
    [SILT_EXISTS] = "exists",
    [SILT_CHANGED] = "changed",
    [SILT_CONFLICT] = "conflict",
    [SILT_UNKNOWN] = "unknown",
    [SILT_CORRUPT] = "corrupt",
    [SILT_LIMIT] = "limit",
    [SILT_UNSUPPORTED] = "unsupported",
    [SILT_REFUSED] = "refused",
    [SILT_IO] = "io",
    [SILT_NO_MEMORY] = "no_memory",
    [SILT_CANCELLED] = "cancelled",
};

static char *take_text(Buffer *buffer) {
    buffer_append_byte(buffer, '\0');
    if (buffer->failed) buffer_free(buffer);
    return (char *)buffer->data;
}

static void write_number(JsonWriter *json, const char *key, uint64_t value) {
    json_write_integer(json, key, (int64_t)value);
}

static void write_unless_absent(JsonWriter *json, const char *key, int64_t value, int64_t absent) {
    if (value == absent)
        json_write_raw(json, key, BYTES("null"));
    else
        json_write_integer(json, key, value);
}

/* From whole numbers, since the caller's locale may write decimals with a comma. */
static void write_seconds(JsonWriter *json, double seconds) {
    uint64_t microseconds = (uint64_t)(MAX(seconds, 0) * 1e6);
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64 ".%06" PRIu64, microseconds / 1000000, microseconds % 1000000);
    json_write_raw(json, "seconds", bytes_of(text));
}

static void write_count(JsonWriter *json, const char *key, SiltCount count) {
    json_begin_object(json, key);
    write_number(json, "files", count.files);
    write_number(json, "rows", count.rows);
    json_end_object(json);
}

static void write_message(JsonWriter *json, const SiltNote *note) {
    json_write_string(json, "file", note->file[0] ? note->file : NULL);
    write_unless_absent(json, "line", (int64_t)note->line, 0);
    write_unless_absent(json, "column", (int64_t)note->column, 0);
    json_write_string(json, "message", note->message);
    json_write_string(json, "hint", note->hint[0] ? note->hint : NULL);
}

static void write_notes(JsonWriter *json, const char *key, const SiltNote *notes, size_t count) {
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++) {
        json_begin_object(json, NULL);
        write_message(json, &notes[i]);
        write_number(json, "file_count", notes[i].file_count);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_columns(JsonWriter *json, const SiltReportColumn *columns, size_t count, bool with_changes) {
    json_begin_array(json, "columns");
    for (size_t i = 0; i < count; i++) {
        json_begin_object(json, NULL);
        json_write_string(json, "name", columns[i].name);
        json_write_string(json, "type", columns[i].type);
        if (with_changes) {
            json_write_string(json, "previous_type", columns[i].previous_type);
            json_write_boolean(json, "added", columns[i].added);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

char *silt_sync_report_json(const SiltSyncReport *report) {
    Buffer text = {0};
    JsonWriter *json = &(JsonWriter){&text};
    json_begin_object(json, NULL);
    json_write_string(json, "source", report->source);
    json_write_string(json, "table", report->table);
    json_write_string(json, "sheet", report->sheet);
    write_unless_absent(json, "version", report->version, -1);
    json_write_boolean(json, "committed", report->committed);
    json_write_boolean(json, "dry_run", report->dry_run);
    json_write_boolean(json, "dropped", report->dropped);
    json_write_string(json, "reload_reason", report->reload_reason);
    write_count(json, "added", report->added);
    write_count(json, "changed", report->changed);
    write_count(json, "removed", report->removed);
    write_count(json, "unchanged", report->unchanged);
    write_count(json, "held", report->held);
    write_number(json, "replaced_rows", report->replaced_rows);
    write_number(json, "rejected_rows", report->rejected_rows);
    write_number(json, "waiting_files", report->waiting_files);
    write_number(json, "unknown_files", report->unknown_files);
    write_number(json, "table_rows", report->table_rows);
    write_number(json, "bytes_read", report->bytes_read);
    write_seconds(json, report->seconds);
    write_columns(json, report->columns, report->column_count, true);
    write_notes(json, "held_files", report->held_files, report->held.files);
    write_notes(json, "notes", report->notes, report->note_count);
    json_end_object(json);
    return take_text(&text);
}

static void write_rows(JsonWriter *json, const SiltPeekReport *report) {
    const SiltValue *value = report->values;
    json_begin_array(json, "rows");
    for (size_t row = 0; row < report->row_count; row++) {
        json_begin_array(json, NULL);
        for (size_t i = 0; i < report->load.column_count; i++) json_write_raw(json, NULL, bytes_of(value++->json));
        json_end_array(json);
    }
    json_end_array(json);
}

char *silt_peek_report_json(const SiltPeekReport *report) {
    const SiltSyncReport *load = &report->load;
    Buffer text = {0};
    JsonWriter *json = &(JsonWriter){&text};
    json_begin_object(json, NULL);
    json_write_string(json, "source", load->source);
    write_columns(json, load->columns, load->column_count, false);
    write_rows(json, report);
    write_count(json, "read", load->added);
    write_number(json, "rejected_rows", load->rejected_rows);
    write_number(json, "unknown_files", load->unknown_files);
    write_notes(json, "held_files", load->held_files, load->held.files);
    write_notes(json, "notes", load->notes, load->note_count);
    json_end_object(json);
    return take_text(&text);
}

char *silt_error_json(Status status, const Error *error) {
    Buffer text = {0};
    JsonWriter *json = &(JsonWriter){&text};
    json_begin_object(json, NULL);
    json_begin_object(json, "error");
    json_write_string(json, "status", status < COUNT_OF(status_names) ? status_names[status] : NULL);
    write_message(json, &(SiltNote){error->message, error->hint, error->file, error->line, error->column});
    json_end_object(json);
    json_end_object(json);
    return take_text(&text);
}
