/* sheets.h: which sheets of a workbook the options select. */
#pragma once

#include "source/rules.h"
#include "store/store.h"

/* Their exact names, in the workbook's order, in `arena`. Only the workbook's small parts are read, so a sheet may
 * turn out to be empty. It fails as reading the workbook would. */
MUST_USE Status excel_list_sheets(Job *job, Store *store, const StoreObject *object, const ReadRules *rules,
                                  Arena *arena, const char ***out_names, size_t *out_count, Error *error);
