/* numbers.h: a cell's number as the text of what it means: its shortest digits, a code, a date or a time. */
#pragma once

#include "source/excel/rows.h"
#include "source/excel/style.h"

void rows_add_number(Rows *rows, uint32_t column, double value, const Style *style, bool is_1904);
/* The same for a number as XML spells it, in text that lies in a Buffer. False, adding nothing, if it is none. */
bool rows_add_written_number(Rows *rows, uint32_t column, Bytes text, const Style *style, bool is_1904);
