# record, replay and report. The report bills by the exporter's accounts.
add_library(zes_top_recording STATIC
  playback.cpp
  player.cpp
  readings.cpp
  record.cpp
  record_file.cpp
  replay.cpp
  report.cpp
  report_views.cpp
  usage.cpp)
target_link_libraries(zes_top_recording PUBLIC zes_top PRIVATE zes_top_serve)
