# The format, which zes-top shares.
add_library(zes_snapshot STATIC decode.cpp encode.cpp lines.cpp recording.cpp)
target_link_libraries(zes_snapshot PUBLIC zes_support PRIVATE zes_json nlohmann_json::nlohmann_json)
