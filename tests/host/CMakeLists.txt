add_library(slg_test_rows STATIC rows.c)
target_link_libraries(slg_test_rows PUBLIC slg_test_support)
slg_add_tests(host slg_test_rows)
