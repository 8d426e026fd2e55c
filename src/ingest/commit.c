#include <xxhash.h>

#include "ingest/pass.h"

uint64_t pass_hash_files(const DeltaFile *files, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) sum += XXH3_64bits(files[i].path, strlen(files[i].path));
    return sum;
}

Status pass_stage_files(Pass *pass, const DeltaFile *files, size_t *count, Error *error) {
    for (size_t i = 0; i < *count; i++) TRY(delta_transaction_add(pass->transaction, &files[i], error));
    *count = 0;
    return SILT_OK;
}

static Status list_entries(Pass *pass, LedgerEntries *out, Error *error) {
    LedgerEntry *entries = ARENA_ARRAY(&pass->arena, LedgerEntry, pass->plan.file_count);
    if (!entries) return error_no_memory(error);
    *out = (LedgerEntries){entries, 0};
    for (size_t i = 0; i < pass->plan.file_count; i++) {
        const FilePlan *file = &pass->plan.files[i];
        if (file->fate != FATE_DROP && (file->fate != FATE_WAIT || file->was || file->now.row_count))
            entries[out->count++] = file->now;
    }
    return SILT_OK;
}

static bool changes_table(const Pass *pass) {
    bool loads = false, drops = false, has_trouble = false;
    for (size_t i = 0; i < pass->plan.file_count; i++) {
        const FilePlan *file = &pass->plan.files[i];
        loads |= file->fate == FATE_LOAD;
        drops |= file->fate == FATE_DROP && file->was && file->was->row_count;
        has_trouble |= file->fate == FATE_KEEP || file->fate == FATE_WAIT;
    }
    /* No table is made, and none taken over, for the sake of files that could not be read. */
    return pass->is_mirror ? loads || drops || pass->reloads : loads || !has_trouble;
}

static bool changes_ledger(const Pass *pass) {
    const LedgerHead *old = &pass->ledger.head;
    for (size_t i = 0; i < pass->plan.file_count; i++) {
        const FilePlan *file = &pass->plan.files[i];
        if (file->was ? file->fate == FATE_DROP || !ledger_entry_equal(file->was, &file->now) : file->fate == FATE_KEEP)
            return true;
    }
    return strcmp(old->source_location, pass->head.source_location) != 0 ||
           strcmp(old->source_identity, pass->head.source_identity) != 0;
}

static Status leave_hint(Pass *pass, Error *error) {
    if (!pass->is_mirror || !changes_ledger(pass)) return SILT_OK;
    LedgerEntries entries;
    TRY(list_entries(pass, &entries, error));
    if (ledger_write_hint(&pass->ledger, pass->mirror->table, &pass->head, entries, error) != SILT_OK)
        notes_add(&pass->notes, (SiltNote){0}, "the next pass will examine some files again: %s", error->message);
    return SILT_OK;
}

/* Comments that people have put on columns stay with them. */
static Status stage_schema(Pass *pass, Error *error) {
    Schema schema;
    TRY(schema_copy(&pass->shape->schema, &pass->arena, &schema, error));
    const Schema *old = pass->is_mirror ? delta_snapshot_schema(pass->snapshot) : &(Schema){0};
    for (size_t i = 0; i < old->count; i++) {
        bool has_metadata = old->fields[i].metadata && strcmp(old->fields[i].metadata, "{}") != 0;
        const Field *kept = has_metadata ? schema_find(&schema, old->fields[i].name) : NULL;
        if (kept) schema.fields[kept - schema.fields].metadata = old->fields[i].metadata;
    }
    return delta_transaction_set_schema(pass->transaction, &schema, error);
}

static Status stage_changes(Pass *pass, uint64_t id, Error *error) {
    DeltaTransaction *transaction = pass->transaction;
    delta_transaction_read_all(transaction);
    TRY(stage_schema(pass, error));
    TRY(delta_transaction_set_property(transaction, MIRROR_SOURCE_PROPERTY, pass->mirror->source_from_table, error));
    TRY(delta_transaction_set_app_version(transaction, MIRROR_APP_ID, (int64_t)id, error));
    if (pass->snapshot) TRY(pass_drop_rows(pass, error));
    for (Task *task = pass->plan.tasks; task < pass->plan.tasks + pass->plan.task_count; task++)
        TRY(pass_stage_files(pass, task->files, &task->file_count, error));

    const DeltaFile *files;
    size_t file_count;
    TRY(delta_transaction_files(transaction, &files, &file_count, error));
    pass->head.files_hash = pass_hash_files(files, file_count);
    pass->head.columns = pass->shape->columns;
    pass->head.column_count = pass->shape->column_count;
    return delta_transaction_prepare(transaction, "SYNC", error);
}

/* The ledger and the rejects first: a crash then leaves unused files, never a commit that names a missing one. */
static Status publish(Pass *pass, uint64_t id, Error *error) {
    Store *table = pass->mirror->table;
    LedgerEntries entries;
    bool folded;
    job_begin_stage(pass->job, "committing", 0);
    TRY(list_entries(pass, &entries, error));
    TRY(pass_write_rejects(pass, id, error));
    TRY(ledger_write(&pass->ledger, table, id, &pass->head, entries, &folded, error));
    TRY(delta_transaction_publish(pass->transaction, &pass->version, error));
    pass->committed = true;
    ledger_retire(&pass->ledger, table, folded);
    return SILT_OK;
}

Status pass_commit(Pass *pass, Error *error) {
    if (!changes_table(pass)) return leave_hint(pass, error);
    uint64_t id = job_random(pass->job) >> 11; /* Some readers of the log hold numbers in doubles. */
    TRY(stage_changes(pass, id, error));
    Status status = publish(pass, id, error);
    if (status == SILT_OK || status == SILT_UNKNOWN) return status;
    ledger_discard(pass->mirror->table, id);
    pass_discard_rejects(pass);
    return status;
}
