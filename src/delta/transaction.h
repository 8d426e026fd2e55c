/* transaction.h: a snapshot, what was read of it and the changes staged on it, published as one commit.
 * Borrows: the Job, the Store and the snapshot. Copies whatever is staged.
 * Invariants: (1) nothing shows before publish; (2) closing deletes the data files that were added, unless the commit
 * landed or may have. Threads: one at a time. */
#pragma once

#include "delta/snapshot.h"

typedef struct DeltaTransaction DeltaTransaction;

/* A NULL snapshot makes a new table. SILT_UNSUPPORTED names what the table demands of writers and silt cannot do. */
MUST_USE Status delta_transaction_open(Job *job, Store *store, const DeltaSnapshot *snapshot, DeltaTransaction **out,
                                       Error *error);
void delta_transaction_close(DeltaTransaction *transaction);

/* Staging what the table already has changes nothing. */
MUST_USE Status delta_transaction_set_schema(DeltaTransaction *transaction, const Schema *schema, Error *error);
MUST_USE Status delta_transaction_set_property(DeltaTransaction *transaction, const char *key, const char *value,
                                               Error *error);
MUST_USE Status delta_transaction_set_app_version(DeltaTransaction *transaction, const char *app_id, int64_t version,
                                                  Error *error);
MUST_USE Status delta_transaction_add(DeltaTransaction *transaction, const DeltaFile *file, Error *error);
MUST_USE Status delta_transaction_remove(DeltaTransaction *transaction, const DeltaFile *file, Error *error);

/* Says that the changes depend on every row, so that any rival commit that changes files conflicts with this one. */
void delta_transaction_read_all(DeltaTransaction *transaction);
/* The table's files as they would be after the commit, valid until the next change. */
MUST_USE Status delta_transaction_files(DeltaTransaction *transaction, const DeltaFile **out, size_t *out_count,
                                        Error *error);

/* Checks the changes and makes the commit's text. `operation` is what the table's history shows.
 * SILT_REFUSED if a file that stays would not fit the new schema. */
MUST_USE Status delta_transaction_prepare(DeltaTransaction *transaction, const char *operation, Error *error);
/* Publishes what was prepared, then a checkpoint if one is due. SILT_CONFLICT: open a new snapshot and start again.
 * SILT_UNKNOWN: the store failed, and the commit may have landed.
 * Where nothing changes, nothing is written, and the version is the snapshot's. */
MUST_USE Status delta_transaction_publish(DeltaTransaction *transaction, int64_t *out_version, Error *error);
