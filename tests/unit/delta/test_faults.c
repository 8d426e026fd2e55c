/* One edit, whose commit brings a checkpoint, with each of its store calls failed, crashed or raced in turn. */
#include "table.h"

#include "store/faulty.h"

enum { OLD_ROWS = 3 * GROUP_ROWS, DROPPED_ROWS = 5 };

typedef struct {
    DeltaSnapshot *snapshot;
    DeltaTransaction *transaction;
    DeltaWriter *writer;
} Change;

static void make_old_table(void) {
    int64_t version;
    table_reset();
    DeltaFile file = write_rows(0, OLD_ROWS, 1);
    DeltaTransaction *transaction = begin();
    assert_ok(delta_transaction_set_property(transaction, "delta.checkpointInterval", "1", &error));
    assert_ok(commit(transaction, &version));
    transaction = begin();
    assert_ok(delta_transaction_add(transaction, &file, &error));
    assert_ok(commit(transaction, &version));
}

static Status change_steps(Change *change, Store *through) {
    DeltaTarget target = row_target(through);
    DeltaFile *files;
    size_t count;
    int64_t version;
    TRY(delta_snapshot_open(job, through, DELTA_LATEST, &change->snapshot, &error));
    const DeltaFile *old = only_file(change->snapshot);
    TRY(delta_transaction_open(job, through, change->snapshot, &change->transaction, &error));
    TRY(delta_writer_open(&target, &change->writer, &error));
    TRY(delta_edit_file(change->writer, old, &(RowRange){GROUP_ROWS, DROPPED_ROWS}, 1, &error));
    TRY(delta_writer_finish(change->writer, &arena, &files, &count, &error));
    TRY(delta_transaction_add(change->transaction, files, &error));
    TRY(delta_transaction_remove(change->transaction, old, &error));
    TRY(delta_transaction_set_app_version(change->transaction, "app", 1, &error));
    TRY(delta_transaction_prepare(change->transaction, "DELETE", &error));
    return delta_transaction_publish(change->transaction, &version, &error);
}

static Status change_table(Store *through) {
    Change change = {0};
    Status status = change_steps(&change, through);
    delta_writer_close(change.writer);
    delta_transaction_close(change.transaction);
    delta_snapshot_close(change.snapshot);
    return status;
}

/* Fails unless the table is wholly the old one or wholly the new one. */
static bool table_is_new(void) {
    const DeltaSnapshot *snapshot = open_version(DELTA_LATEST);
    int64_t app_version;
    bool is_new = delta_snapshot_app_version(snapshot, "app", &app_version);
    Buffer rows = {0};
    read_rows(only_file(snapshot), &rows);
    assert_int_equal(BUFFER_COUNT(&rows, Row), is_new ? OLD_ROWS - DROPPED_ROWS : OLD_ROWS);
    buffer_free(&rows);
    return is_new;
}

/* Two faults make what one cannot: a write whose answer is lost, and then trouble in reading it back. */
static bool run_with_faults(Fault outer, Fault inner, Status *out) {
    Store *first, *second;
    make_old_table();
    assert_ok(faulty_store_open(store, &inner, &first, &error));
    assert_ok(faulty_store_open(first, &outer, &second, &error));
    *out = change_table(second);
    bool reached = faulty_store_call_count(second) > outer.call;
    store_close(second);
    store_close(first);
    return reached;
}

static void any_one_fault_leaves_the_old_table_or_the_new(void **state) {
    (void)state;
    for (FaultKind kind = FAULT_ONCE; kind <= FAULT_CRASH; kind++) {
        size_t failures = 0, successes = 0;
        Status status;
        for (size_t call = 0; run_with_faults((Fault){kind, call}, (Fault){FAULT_NONE}, &status); call++) {
            assert_int_equal(table_is_new(), status == SILT_OK);
            if (kind != FAULT_CRASH) assert_int_equal(count_data_files(), status == SILT_OK ? 2 : 1);
            if (status != SILT_OK) assert_ok(change_table(store));
            assert_true(table_is_new());
            successes += status == SILT_OK;
            failures += status != SILT_OK;
        }
        /* The successes are faults in the hint and in the checkpoint. */
        assert_true(failures > 5 && successes > 5);
    }
}

static void a_commit_that_may_have_landed_keeps_its_files(void **state) {
    (void)state;
    size_t unknown_count = 0;
    Status status;
    for (size_t call = 0;
         run_with_faults((Fault){FAULT_AFTER_EFFECT, call}, (Fault){FAULT_FROM_THEN_ON, call + 1}, &status); call++) {
        assert_int_equal(table_is_new(), status == SILT_OK || status == SILT_UNKNOWN);
        unknown_count += status == SILT_UNKNOWN;
    }
    assert_int_equal(unknown_count, 1);
}

static void a_write_that_was_lost_in_silence_is_made_again(void **state) {
    (void)state;
    Status status;
    size_t call = 0;
    while (run_with_faults((Fault){FAULT_AFTER_EFFECT, call}, (Fault){FAULT_FROM_THEN_ON, call + 1}, &status) &&
           status != SILT_UNKNOWN)
        call++;
    assert_true(run_with_faults((Fault){FAULT_AFTER_EFFECT, call}, (Fault){FAULT_ONCE, call}, &status));
    assert_int_equal(status, SILT_OK);
    assert_true(table_is_new());
    assert_int_equal(delta_snapshot_version(open_version(DELTA_LATEST)), 2);
}

static void commit_rival(void *context) {
    int64_t version;
    DeltaTransaction *transaction = begin();
    assert_ok(delta_transaction_set_app_version(transaction, context, 1, &error));
    assert_ok(commit(transaction, &version));
}

static void a_rival_at_any_moment_loses_nothing(void **state) {
    (void)state;
    const FaultKind kinds[] = {FAULT_NONE, FAULT_AFTER_EFFECT};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Status status;
        for (size_t call = 0;
             run_with_faults((Fault){kinds[i], call, commit_rival, "rival"}, (Fault){FAULT_NONE}, &status); call++) {
            int64_t rival_version;
            if (kinds[i] == FAULT_NONE) assert_int_equal(status, SILT_OK);
            assert_int_equal(table_is_new(), status == SILT_OK);
            assert_true(delta_snapshot_app_version(open_version(DELTA_LATEST), "rival", &rival_version));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        table_test(any_one_fault_leaves_the_old_table_or_the_new),
        table_test(a_commit_that_may_have_landed_keeps_its_files),
        table_test(a_write_that_was_lost_in_silence_is_made_again),
        table_test(a_rival_at_any_moment_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
