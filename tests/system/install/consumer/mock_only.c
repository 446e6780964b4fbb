#include <zes/mock.h>

zes_mock_result_t pass_a_second(zes_mock_advance_clock_fn advance) { return advance(1000000); }
