/* cmocka, and the assertions that it lacks. */
#ifndef SLG_TESTS_CHECK_H
#define SLG_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <softlogit.h>

/* Where the library's messages go in tests. */
extern _Thread_local slg_error error;

void check_near(double actual, double expected, double tolerance, const char *file, int line);
void check_status(slg_status actual, slg_status expected, const char *words, const char *file,
                  int line);

/* |actual - expected| <= tolerance; NaN fails. */
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, __FILE__, __LINE__)
/* `call`, given &error, succeeds. */
#define assert_ok(call) check_status(call, SLG_OK, NULL, __FILE__, __LINE__)
/* `call`, given &error, returns `status` with a message that contains `words`. */
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

/* The path of a public data file in ../shared/data. Skips the test where there is none. */
const char *shared_file(const char *name);

/* Options from "name=value name=value ...". The second form fails the test if it cannot. */
slg_status make_options(const char *settings, slg_options **options);
slg_options *options_from(const char *settings);

#endif
