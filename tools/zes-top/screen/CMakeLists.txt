find_package(PkgConfig REQUIRED)
pkg_check_modules(ncursesw REQUIRED IMPORTED_TARGET ncursesw)

# The full-screen view. Only terminal.cpp knows ncurses.
add_library(zes_top_screen STATIC
  canvas.cpp
  card_panel.cpp
  frame.cpp
  history.cpp
  lists.cpp
  model.cpp
  replay.cpp
  screen.cpp
  signals.cpp
  table.cpp
  terminal.cpp
  verdict.cpp
  widgets.cpp)
target_link_libraries(zes_top_screen PUBLIC zes_top_base PRIVATE PkgConfig::ncursesw)
