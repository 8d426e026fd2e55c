#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/job.h"
#include "check.h"

enum { THREAD_COUNT = 4, WIDTH = 40, HANG_SECONDS = 60 };

static Error error;
static Job *job;
static atomic_int runs[WIDTH][WIDTH], begun, ended;

static int set_up(void **state) {
    (void)state;
    begun = ended = 0;
    return job_open(&(JobSettings){THREAD_COUNT}, &job, &error);
}

static int tear_down(void **state) {
    (void)state;
    job_close(job);
    return 0;
}

static Status count_run(void *context, size_t index, Error *failure) {
    (void)failure;
    ((atomic_int *)context)[index]++;
    return SILT_OK;
}

static Status run_row(void *context, size_t index, Error *failure) {
    (void)context;
    return job_run_each(job, WIDTH, count_run, runs[index], failure);
}

static void nested_steps_each_run_once(void **state) {
    (void)state;
    for (int round = 1; round <= 50; round++) {
        assert_ok(job_run_each(job, WIDTH, run_row, NULL, &error));
        for (size_t i = 0; i < WIDTH * WIDTH; i++) assert_int_equal(runs[i / WIDTH][i % WIDTH], round);
    }
}

static Status meet_the_others(void *context, size_t index, Error *failure) {
    (void)context, (void)index, (void)failure;
    for (begun++; begun < THREAD_COUNT;) sched_yield();
    return SILT_OK;
}

static Status meet_in_pairs(void *context, size_t index, Error *failure) {
    (void)index;
    return job_run_each(job, THREAD_COUNT / 2, meet_the_others, context, failure);
}

static void steps_get_every_thread(void **state) {
    (void)state;
    assert_true(job_has_idle_thread(job));
    assert_ok(job_run_each(job, 2, meet_in_pairs, NULL, &error));
    begun = 0;
    assert_ok(job_run_each(job, THREAD_COUNT, meet_the_others, NULL, &error));
    assert_int_equal(begun, THREAD_COUNT);
}

static Status fail_from_five(void *context, size_t index, Error *failure) {
    (void)context;
    begun++;
    sched_yield();
    ended++;
    return index < 5 ? SILT_OK : error_set(failure, SILT_CORRUPT, "bad step");
}

static void a_failure_stops_new_steps_and_awaits_the_rest(void **state) {
    (void)state;
    assert_fails(job_run_each(job, 1000, fail_from_five, NULL, &error), SILT_CORRUPT, "bad step");
    assert_in_range(begun, 6, 5 + THREAD_COUNT);
    assert_int_equal(ended, begun);
}

static void a_cancelled_job_runs_nothing(void **state) {
    (void)state;
    assert_ok(job_check(job, &error));
    job_cancel(job);
    assert_fails(job_run_each(job, 9, fail_from_five, NULL, &error), SILT_CANCELLED, "cancelled");
    assert_int_equal(begun, 0);
}

typedef struct {
    int64_t now_ns;
    int call_count;
    SiltProgress last;
} Screen;

static int64_t screen_clock(void *context) { return ((Screen *)context)->now_ns; }

static void screen_show(void *context, const SiltProgress *progress) {
    Screen *screen = context;
    screen->call_count++;
    screen->last = *progress;
}

static void progress_is_paced_and_bounded(void **state) {
    (void)state;
    Screen screen = {NANOS_PER_SECOND};
    assert_ok(job_open(&(JobSettings){.clock_ns = screen_clock, screen_show, &screen}, &job, &error));
    job_begin_stage(job, "loading", 10);
    job_advance(job, 4);
    assert_int_equal(screen.call_count, 1);
    screen.now_ns += NANOS_PER_SECOND;
    job_advance(job, 9);
    assert_int_equal(screen.call_count, 2);
    assert_int_equal(screen.last.bytes_done, 10);
    job_close(job);
}

static void a_seed_replays_its_uuids(void **state) {
    (void)state;
    char uuids[3][UUID_TEXT_SIZE];
    for (size_t i = 0; i < 3; i++) {
        assert_ok(job_open(&(JobSettings){.seed = i ? 7 : 0}, &job, &error));
        job_random_uuid(job, uuids[i]);
        job_close(job);
        assert_true(strlen(uuids[i]) == 36 && uuids[i][14] == '4' && strchr("89ab", uuids[i][19]));
    }
    assert_string_not_equal(uuids[0], uuids[1]);
    assert_string_equal(uuids[1], uuids[2]);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    alarm(HANG_SECONDS);
    const struct CMUnitTest tests[] = {
        TEST(nested_steps_each_run_once),
        TEST(steps_get_every_thread),
        TEST(a_failure_stops_new_steps_and_awaits_the_rest),
        TEST(a_cancelled_job_runs_nothing),
        cmocka_unit_test(progress_is_paced_and_bounded),
        cmocka_unit_test(a_seed_replays_its_uuids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
