#pragma once

#include "backend/mock/jobs/host.hpp"
#include "zes/mock_workload.h"

// The structs of zes/mock_workload.h. One from a later header is longer, and its tail is left
// alone.
namespace zes::mock {

// The waits still point into the caller's memory.
Result<Submission> read_desc(const zes_mock_job_desc_t* desc);

Result<> check_info(const zes_mock_job_info_t* info);
void fill_info(zes_mock_job_info_t& info, const JobReport& report);

}  // namespace zes::mock
