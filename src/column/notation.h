/* notation.h: how a file writes numbers and dates, settled from the evidence of all its columns. */
#pragma once

#include "column/evidence.h"

typedef enum { MARK_UNKNOWN, MARK_POINT, MARK_COMMA } DecimalMark;
typedef enum { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST } DateOrder;

/* Parsers take an unknown mark for a point, and an unknown order for day first. */
typedef struct {
    uint8_t mark;  /* DecimalMark */
    uint8_t order; /* DateOrder */
} Notation;

/* What one file says beyond any single column. */
typedef struct {
    uint32_t seen;       /* Of its columns that are all numbers or all dates. */
    Notation stated;     /* By the user, for where the file cannot tell. */
    bool has_semicolons; /* Which is how spreadsheets save where the decimal mark is a comma. */
    bool has_tabs;       /* Or another separator that says nothing either way. */
} NotationContext;

typedef enum { DOUBT_NONE, DOUBT_MARK, DOUBT_MIXED_MARKS, DOUBT_ORDER, DOUBT_MIXED_ORDERS, DOUBT_CODE } Doubt;

typedef struct {
    Notation notation; /* Unknown where it makes no difference, or is in doubt. */
    Doubt doubt;
    bool assumes_point; /* For want of any sign of a decimal comma. */
    Evidence evidence;  /* Read in that notation. Where there is doubt, it is only a likely reading. */
} Settlement;

void notation_context_add(NotationContext *context, Evidence column);
Settlement notation_settle(const NotationContext *context, Evidence column);

/* Whether values read in `used` are what `settled` would give. */
bool notation_agrees(Notation used, Notation settled);
