#pragma once

#include <string>
#include <string_view>

#include "zes-top/model/sample.hpp"

// RFC 4180. docs/reference.md lists the columns, which can never be taken back or moved.
namespace zes::top {

inline constexpr std::string_view csv_header =
    "time,interval_s,simulated,device,state,function,address,owner_kind,owner,tile,engine,class,"
    "busy,entitlement_use,mark,reason\r\n";

// Text from outside as a cell that no spreadsheet runs.
std::string csv_text(std::string_view raw);

// For each device, a row for each function and engine, and then for each engine's total.
std::string csv_view(const Sample& sample);

}  // namespace zes::top
