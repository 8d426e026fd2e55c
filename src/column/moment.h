/* moment.h: dates and date-times as people write them. A year has four digits, since two leave the century in doubt. */
#pragma once

#include "column/notation.h"
#include "column/zone.h"

typedef struct {
    int32_t days;       /* Since 1970, as written. */
    int64_t day_micros; /* Since that day's midnight, as written. */
    int32_t nanos;      /* Beyond the microseconds: 0 to 999. */
    int32_t offset_seconds;
    bool has_offset;
    uint32_t seen; /* Its evidence. */
} Moment;

/* `order` decides only where both would do; out->seen tells where just one does. */
bool moment_parse(Bytes text, DateOrder order, Moment *out);

/* Microseconds since 1970 in UTC. A moment with no offset is in `zone`, or in UTC if that is NULL. */
int64_t moment_micros(const Moment *moment, const TimeZone *zone);
