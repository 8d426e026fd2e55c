/* names.h: other spellings of a column's name. Each gives NULL when memory runs out. */
#pragma once

#include "base/arena.h"

/* Equal for names that differ only in case, spaces, '_', '-' and '.'. Options name columns by it. */
const char *name_loose_key(Arena *arena, const char *name);
/* "Net Weight (kg)" and "netWeightKg" give "net_weight_kg". Letters of other scripts stay. */
const char *name_snake(Arena *arena, const char *name);
