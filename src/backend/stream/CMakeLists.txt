# The format, which zes-top shares.
add_library(zes_snapshot STATIC decode.cpp encode.cpp lines.cpp recording.cpp)
target_link_libraries(zes_snapshot PUBLIC zes_support PRIVATE zes_json nlohmann_json::nlohmann_json)
# The driver only reads, and would otherwise be linked with the encoder.
set_source_files_properties(encode.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(zes_backend_stream STATIC
  receiver.cpp
  replay.cpp
  splice.cpp
  stream_backend.cpp
  stream_card.cpp)
target_link_libraries(zes_backend_stream PUBLIC zes_snapshot PRIVATE Threads::Threads)
