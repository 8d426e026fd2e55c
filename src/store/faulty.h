/* faulty.h: a Store that passes calls to another, and fails the one that a test chooses.
 * Calls are numbered from 0 as they arrive. Prefetches and closes, which cannot fail, have no number. */
#pragma once

#include "store/store.h"

typedef enum {
    FAULT_NONE,
    FAULT_ONCE,         /* The call fails without effect. */
    FAULT_FROM_THEN_ON, /* So do all later ones but deletes, as on a full disk. */
    FAULT_AFTER_EFFECT, /* It takes effect, yet fails: store_put_if_absent with SILT_UNKNOWN. */
    FAULT_CRASH,        /* Neither it nor any later call, clean-up included, takes effect. */
} FaultKind;

typedef struct {
    FaultKind kind;
    size_t call;
    /* If set, runs just before that call, on its thread. It may use the inner store. */
    void (*before)(void *context);
    void *context;
} Fault;

/* Borrows `inner`, which must outlive it. */
MUST_USE Status faulty_store_open(Store *inner, const Fault *fault, Store **out, Error *error);
/* The fault was reached if this is more than its `call`. */
size_t faulty_store_call_count(const Store *store);
