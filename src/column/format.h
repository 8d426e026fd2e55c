/* format.h: values as text, the same in every locale. Each function that takes `out` fills it and returns it. */
#pragma once

#include "column/batch.h"

enum { FORMAT_SIZE = 48 };

/* digits * 10^exponent. `digits` has no trailing zero, and is 0 with exponent 0 for zero. */
typedef struct {
    uint64_t digits;
    int exponent;
} RealDigits;

/* The fewest digits that read back as the magnitude of a finite value of `kind`: TYPE_FLOAT or TYPE_DOUBLE. */
RealDigits format_real_digits(double value, TypeKind kind);

/* Those digits: "0.1", "25.0", "1e+21", "1.5e-7"; or "NaN", "Infinity", "-Infinity". */
const char *format_real(double value, TypeKind kind, char out[FORMAT_SIZE]);
/* With all of its scale: "-0.50". Scale 0 gives a whole number. */
const char *format_decimal(Int128 unscaled, unsigned scale, char out[FORMAT_SIZE]);
/* ISO 8601: "2024-02-29". A year outside 0 to 9999 has a sign. */
const char *format_date(int32_t days_since_1970, char out[FORMAT_SIZE]);
/* ISO 8601 with no zone: "2024-02-29T23:59:59", then 3 or 6 digits of a second if there is a fraction. */
const char *format_timestamp(int64_t micros_since_1970, char out[FORMAT_SIZE]);
/* The same from nanoseconds, with 9 digits where it takes them. */
const char *format_timestamp_nanos(Int128 nanos_since_1970, char out[FORMAT_SIZE]);
/* Its part after the T, which takes up to 19 bytes: "23:59:59.120". */
const char *format_time(int64_t nanos_since_midnight, char *out);

/* Appends one value for people to read: text as it is, binary as 0x and hex digits, a null as "null", and nested
 * values in brackets or braces. */
void format_value(const Column *column, size_t row, Buffer *out);
