/* spell.h: a Parquet file's values as text that loses nothing. */
#pragma once

#include "source/parquet/parts.h"

/* Appends a value that is not null. A binary is appended as it is, and a nested value as JSON. */
void spell_value(const Part *part, const Column *column, size_t slot, Buffer *out);
/* Appends every digit of a float or double that is a whole number of up to 128 bits, or else gives false. */
bool spell_whole(const Column *column, size_t slot, Buffer *out);
/* Appends any value as JSON. A map is an object; a binary is a string of 0x and hex digits. */
void spell_json(const Part *part, const Column *column, size_t slot, Buffer *out);
