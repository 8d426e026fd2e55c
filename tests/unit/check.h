/* check.h: cmocka, and the few things that every unit test wants beside it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

/* Both use a variable named `error`, which the call is expected to fill. */
#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        if ((call) != SILT_OK) fail_msg("%s: %s", #call, error.message);                                               \
    } while (0)

#define assert_fails(call, status, words)                                                                              \
    do {                                                                                                               \
        assert_int_equal((call), (status));                                                                            \
        if (!strstr(error.message, (words))) fail_msg("\"%s\" lacks \"%s\"", error.message, (words));                  \
    } while (0)
