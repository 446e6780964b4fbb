#include "zes-top/screen/terminal.hpp"

#include "zes-top/screen/frame.hpp"

#include <langinfo.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>

#include "zes-top/os/privileges.hpp"

#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>
// term.h names a macro after each capability.
#undef columns
#undef lines

namespace zes::top::screen {
namespace {

constexpr int escape_delay_ms = 50;
constexpr int max_side = 2000;
constexpr std::size_t max_keys_per_frame = 256;
constexpr Key control_l = 12;

// A terminfo entry is a program for ncurses' interpreter, so raised privileges take only the
// system's.
void distrust_user_terminfo() {
  if (!is_privileged()) return;
  for (const char* name : {"TERMINFO", "TERMINFO_DIRS", "TERMCAP", "TERMPATH", "HOME"}) {
    ::unsetenv(name);
  }
}

// Without its delays, such as "$<2>".
std::string capability(const char* name) {
  const char* value = ::tigetstr(name);
  std::string bytes = value == nullptr ? "" : value;
  for (auto at = bytes.find("$<"); at != std::string::npos; at = bytes.find("$<")) {
    bytes.erase(at, std::min(bytes.find('>', at), bytes.size()) - at + 1);
  }
  return bytes;
}

// What takes this terminal out of full-screen mode; nothing if it has no such mode.
std::optional<std::string> find_farewell() {
  distrust_user_terminfo();
  const char* name = std::getenv("TERM");
  if (name == nullptr || std::string_view{name}.find('/') != std::string_view::npos) return {};
  int status = 0;
  if (::setupterm(name, STDOUT_FILENO, &status) != OK) return {};
  std::optional<std::string> bytes;
  if (!capability("cup").empty()) {
    bytes = capability("sgr0") + capability("cnorm") + capability("rmkx") + capability("rmcup");
  }
  ::del_curterm(cur_term);
  return bytes;
}

bool start_colours() {
  const char* refusal = std::getenv("NO_COLOR");
  if (refusal != nullptr && *refusal != '\0') return false;
  if (!::has_colors() || ::start_color() != OK || ::use_default_colors() != OK) return false;
  constexpr short grey = 244;
  const auto define = [](Ink ink, short colour) {
    ::init_pair(static_cast<short>(ink), colour, -1);
  };
  define(Ink::faint, COLORS > grey ? grey : short{-1});
  define(Ink::accent, COLOR_CYAN);
  define(Ink::good, COLOR_GREEN);
  define(Ink::warning, COLOR_YELLOW);
  define(Ink::alarm, COLOR_RED);
  define(Ink::calm, COLOR_BLUE);
  define(Ink::special, COLOR_MAGENTA);
  return true;
}

attr_t attributes_of(Style style, bool has_grey) {
  return (style.bold ? A_BOLD : 0) | (style.reverse ? A_REVERSE : 0) |
         (style.underline ? A_UNDERLINE : 0) | (style.ink == Ink::faint && !has_grey ? A_DIM : 0);
}

// Takes the terminal's size anew, and assumes nothing of what it shows.
void refit() {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row != 0 && size.ws_col != 0) {
    ::resize_term(std::min<int>(size.ws_row, max_side), std::min<int>(size.ws_col, max_side));
  }
  ::clearok(curscr, true);
  ::keypad(stdscr, true);  // after endwin, it would come back only with the first key
}

std::optional<Key> translate(int code) {
  switch (code) {
    case KEY_UP: return key::up;
    case KEY_DOWN: return key::down;
    case KEY_LEFT: return key::left;
    case KEY_RIGHT: return key::right;
    case KEY_PPAGE: return key::page_up;
    case KEY_NPAGE: return key::page_down;
    case KEY_HOME: return key::home;
    case KEY_END: return key::end;
    case KEY_BACKSPACE:
    case '\b':
    case '\x7f': return key::backspace;
    case KEY_ENTER:
    case '\r': return '\n';
    default: return code < key::up ? std::optional{code} : std::nullopt;
  }
}

}  // namespace

bool terminal_is_usable() {
  return ::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0 && find_farewell();
}

Result<std::unique_ptr<Terminal>> Terminal::open() {
  const auto unusable = fail(Cause::unsupported, "this terminal cannot show the full-screen view",
                             "set TERM, or add --table");
  const auto farewell = find_farewell();
  if (!farewell) return unusable;
  std::setlocale(LC_CTYPE, "");
  // The guard comes first: ncurses leaves alone the signals that have a handler.
  std::unique_ptr<Terminal> terminal{new Terminal{*farewell}};
  terminal->screen_ = ::newterm(nullptr, stdout, stdin);
  if (terminal->screen_ == nullptr) return unusable;
  terminal->unicode_ = std::string_view{::nl_langinfo(CODESET)} == "UTF-8";
  terminal->colour_ = start_colours();
  ::cbreak();
  ::noecho();
  ::nodelay(stdscr, true);
  ::set_escdelay(escape_delay_ms);
  ::typeahead(-1);
  ::leaveok(stdscr, true);
  // Until ncurses has once left full-screen mode, it makes a system call for each move of the
  // cursor.
  ::endwin();
  ::curs_set(0);
  refit();
  return terminal;
}

Terminal::~Terminal() {
  if (screen_ == nullptr) return;
  ::endwin();
  ::delscreen(static_cast<SCREEN*>(screen_));
}

// Only the rows that differ from the last picture's, since most stay as they are.
void Terminal::paint(const Canvas& canvas) const {
  const bool is_comparable = painted_ && painted_->size() == canvas.size();
  for (int y = 0; y < canvas.size().height; ++y) {
    if (is_comparable && canvas.has_row_of(*painted_, y)) continue;
    const auto row = canvas.row(y);
    // A wide character spoils its neighbour when it is overwritten, so such a row is drawn whole.
    const auto has_wide = [](std::span<const Cell> cells) {
      return std::ranges::count(cells, 0U, &Cell::character) != 0;
    };
    const bool is_whole = !is_comparable || has_wide(row) || has_wide(painted_->row(y));
    if (is_whole) {
      ::wmove(stdscr, y, 0);
      ::wclrtoeol(stdscr);
    }
    for (int x = 0; x < canvas.size().width; ++x) {
      const auto& [character, combining, style] = row[x];
      if (character == 0 || row[x] == (is_whole ? Cell{} : painted_->at(x, y))) continue;
      const wchar_t text[] = {static_cast<wchar_t>(character), static_cast<wchar_t>(combining), 0};
      cchar_t cell{};
      ::setcchar(&cell, text, attributes_of(style, colour_ && COLORS >= 256),
                 static_cast<short>(colour_ ? style.ink : Ink::plain), nullptr);
      ::mvwadd_wch(stdscr, y, x, &cell);
    }
  }
  ::wrefresh(stdscr);
}

std::optional<std::vector<Key>> Terminal::show(const Model& model, std::optional<Time> deadline) {
  if (!draft_) draft_.emplace(Size{}, unicode_);
  draft_->reset({COLS, LINES});
  draw_frame(*draft_, model);
  paint(*draft_);
  painted_.swap(draft_);

  const Requests requests = wait_for_event(deadline);
  if (requests.stop) return std::nullopt;
  if (requests.suspend) {
    ::endwin();
    suspend_process();
    // Going back to full-screen mode from the background would only stop the process again.
    if (wait_for_event(std::chrono::steady_clock::now()).stop) return std::nullopt;
    ::doupdate();
  }
  if (requests.suspend || requests.refit) {
    painted_.reset();
    ::reset_prog_mode();  // after SIGSTOP, the shell has set its own modes
    refit();
  }
  may_have_keys_ |= requests.input;
  return read_keys();
}

std::vector<Key> Terminal::read_keys() {
  std::vector<Key> keys;
  while (may_have_keys_ && keys.size() < max_keys_per_frame) {
    const int code = ::wgetch(stdscr);
    if (code == ERR) {
      may_have_keys_ = false;
    } else if (code == control_l) {
      refit();
    } else if (const auto pressed = translate(code)) {
      keys.push_back(*pressed);
    }
  }
  return keys;
}

}  // namespace zes::top::screen
