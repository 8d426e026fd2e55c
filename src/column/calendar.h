/* calendar.h: days since 1970 to and from the proleptic Gregorian calendar. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MICROS_PER_SECOND INT64_C(1000000)
#define SECONDS_PER_DAY INT64_C(86400)
#define MICROS_PER_DAY (SECONDS_PER_DAY * MICROS_PER_SECOND)

typedef struct {
    int32_t year;
    uint32_t month, day; /* From 1. */
} CivilDate;

/* Years count from March in these, which puts the leap day last. An era is 400 years. */
enum { DAYS_PER_ERA = 146097, DAYS_FROM_YEAR_0_TO_1970 = 719468 };

/* Within Delta's range of years, 1 to 9999. */
static inline bool calendar_is_valid(CivilDate date) {
    static const uint8_t month_days[16] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (date.year < 1 || date.year > 9999 || date.month > 12) return false;
    if (date.day - 1 < month_days[date.month]) return true;
    return date.month == 2 && date.day == 29 && date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
}

/* For a valid date. */
static inline int32_t calendar_days(CivilDate date) {
    uint32_t early = date.month < 3, year = (uint32_t)date.year - early, month = date.month + 12 * early - 3;
    uint32_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + date.day - 1;
    return (int32_t)days - DAYS_FROM_YEAR_0_TO_1970;
}

static inline int64_t floor_divide(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0); }

static inline CivilDate calendar_date(int32_t days_since_1970) {
    int64_t days = (int64_t)days_since_1970 + DAYS_FROM_YEAR_0_TO_1970, era = floor_divide(days, DAYS_PER_ERA);
    uint32_t in_era = (uint32_t)(days - era * DAYS_PER_ERA);
    uint32_t year = (in_era - in_era / 1460 + in_era / 36524 - in_era / (DAYS_PER_ERA - 1)) / 365;
    uint32_t in_year = in_era - (year * 365 + year / 4 - year / 100), month = (5 * in_year + 2) / 153;
    return (CivilDate){(int32_t)(era * 400 + year + (month >= 10)), (month + 2) % 12 + 1,
                       in_year - (153 * month + 2) / 5 + 1};
}
