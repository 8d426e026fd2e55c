#include "column/cast.h"

#include "column/calendar.h"
#include "column/format.h"
#include "column/number.h"
#include "column/parse.h"

bool cast_is_widening(Type from, Type to) {
    if (from.kind == TYPE_DATE) return to.kind == TYPE_TIMESTAMP;
    if (type_family(from) != FAMILY_NUMBER || type_family(to) != FAMILY_NUMBER) return false;
    return to.kind == TYPE_DOUBLE || to.kind == TYPE_DECIMAL || (to.kind <= TYPE_LONG && from.kind < to.kind);
}

/* Numbers go by way of their digits, so that the one parser judges what a type can hold. */
static bool cast_number(Bytes digits, Column *out) {
    Number number;
    double real;
    Int128 integer;
    if (!number_parse(digits, MARK_POINT, &number)) return false;
    if (out->type.kind == TYPE_DOUBLE ? !number_to_double(&number, &real)
                                      : !number_to_integer(&number, out->type, &integer))
        return false;
    if (out->type.kind == TYPE_DOUBLE)
        column_append_real(out, real);
    else
        column_append_integer(out, integer);
    return true;
}

/* Leaves the value's text in `text` where it fails. */
static bool cast_slot(const Column *from, size_t slot, Buffer *text, Column *out) {
    if (column_is_null(from, slot) || (from->type.kind == TYPE_STRING && parse_is_null(column_bytes(from, slot)))) {
        column_append_null(out);
        return true;
    }
    bool widening = cast_is_widening(from->type, out->type);
    int64_t micros;
    if (widening && from->type.kind == TYPE_DATE &&
        !__builtin_mul_overflow((int64_t)column_integer(from, slot), MICROS_PER_DAY, &micros)) {
        column_append_integer(out, micros);
        return true;
    }
    text->size = 0;
    format_value(from, slot, text);
    return widening && from->type.kind != TYPE_DATE && cast_number(buffer_bytes(text), out);
}

Status column_cast(const Column *from, Column *out, Error *error) {
    column_clear(out);
    Buffer text = {0};
    size_t slot = 0;
    while (slot < from->count && cast_slot(from, slot, &text, out)) slot++;
    out->constant = from->constant;
    Status status = buffer_status(&text, error);
    if (status == SILT_OK && slot < from->count) {
        char from_name[TYPE_NAME_SIZE], to_name[TYPE_NAME_SIZE];
        status = error_set(error, SILT_REFUSED, "the %s %.64s cannot become a %s unchanged",
                           type_name(from->type, from_name), buffer_text(&text), type_name(out->type, to_name));
    }
    buffer_free(&text);
    return status == SILT_OK ? column_status(out, error) : status;
}
