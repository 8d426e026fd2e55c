#include "column/evidence.h"

Family evidence_family(Evidence evidence) {
    bool boolean = evidence.seen & SEEN_BOOLEAN, number = evidence.seen & SEEN_ANY_NUMBER;
    bool moment = evidence.seen & SEEN_ANY_MOMENT;
    int others = __builtin_popcount(evidence.seen & SEEN_ANY_OTHER);
    if (evidence.seen & SEEN_TEXT || boolean + number + moment + others > 1) return FAMILY_TEXT;
    if (others) return FAMILY_OTHER;
    return boolean ? FAMILY_BOOLEAN : number ? FAMILY_NUMBER : moment ? FAMILY_MOMENT : FAMILY_NONE;
}

Family type_family(Type type) {
    if (type.kind == TYPE_BOOLEAN) return FAMILY_BOOLEAN;
    if (type.kind <= TYPE_DECIMAL) return FAMILY_NUMBER;
    return type.kind <= TYPE_TIMESTAMP_NTZ ? FAMILY_MOMENT : type.kind == TYPE_STRING ? FAMILY_TEXT : FAMILY_OTHER;
}

static Type number_type(Evidence evidence) {
    if (evidence.seen & SEEN_FRACTION) {
        if (!(evidence.seen & SEEN_BEYOND_DOUBLE)) return (Type){TYPE_DOUBLE};
    } else {
        if (evidence.seen & SEEN_PLUS) return (Type){TYPE_STRING};
        if (!(evidence.seen & SEEN_BEYOND_LONG)) return (Type){TYPE_LONG};
    }
    if (evidence.seen & SEEN_NOT_FINITE || evidence.whole_digits + evidence.scale > DECIMAL_DIGITS_MAX)
        return (Type){TYPE_STRING};
    return (Type){TYPE_DECIMAL, DECIMAL_DIGITS_MAX, evidence.scale};
}

Type evidence_type(Evidence evidence) {
    switch (evidence_family(evidence)) {
    case FAMILY_BOOLEAN: return (Type){TYPE_BOOLEAN};
    case FAMILY_NUMBER: return number_type(evidence);
    case FAMILY_MOMENT: return (Type){evidence.seen & SEEN_TIME ? TYPE_TIMESTAMP : TYPE_DATE};
    case FAMILY_OTHER:
        if (evidence.seen & SEEN_BINARY) return (Type){TYPE_BINARY};
        return (Type){evidence.seen & SEEN_STRUCT ? TYPE_STRUCT : evidence.seen & SEEN_LIST ? TYPE_LIST : TYPE_MAP};
    default: return (Type){TYPE_STRING};
    }
}
