/* map.h: a hash map from bytes to an index. A zeroed Map is empty. It borrows its keys, which must outlive it. */
#pragma once

#include "base/bytes.h"

#define MAP_ABSENT SIZE_MAX

typedef struct MapSlot MapSlot;

typedef struct {
    MapSlot *slots;
    size_t count, capacity;
} Map;

/* MAP_ABSENT if the key was never put. */
size_t map_get(const Map *map, Bytes key);
/* Adds the key, or replaces its value. */
MUST_USE Status map_put(Map *map, Bytes key, size_t value, Error *error);
void map_free(Map *map);
