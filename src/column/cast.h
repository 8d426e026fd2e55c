/* cast.h: the changes of type that lose nothing. */
#pragma once

#include "column/batch.h"

/* Replaces the content of `out`, whose type is the one wanted, with the values of `from`, which may be constant.
 * Any number can become any other, and a date a timestamp. A double becomes a decimal through its shortest digits. A
 * string column whose every slot is null or a way of writing null becomes nulls of any type. Fails with SILT_REFUSED,
 * naming the value, where one would change. */
MUST_USE Status column_cast(const Column *from, Column *out, Error *error);
