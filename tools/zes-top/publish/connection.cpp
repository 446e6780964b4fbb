#include "zes-top/publish/connection.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

namespace zes::top {

void Connection::offer(const Content& content) {
  if (tenant_) tenant_->update(*content.host);
  if (std::exchange(offered_, true)) {
    ++samples_behind_;
    catch_up(content);
    return;
  }
  // A port may still hold the cut line of an earlier connection, which this ends.
  ::send(fd(), "\n", 1, MSG_NOSIGNAL);
  send_latest(content);
}

void Connection::catch_up(const Content& content) {
  if (!flush() || samples_behind_ == 0 || has_unread_bytes()) return;
  samples_behind_ = 0;
  send_latest(content);
}

void Connection::send_latest(const Content& content) {
  line_ =
      tenant_ ? std::make_shared<std::string>(encode(tenant_->next())) : content.line_for(stream_);
  flush();
}

// A reader that has gone shows as a hang-up, so every failure is only a reason to try later.
bool Connection::flush() {
  while (line_ && sent_ < line_->size()) {
    const auto sent = ::send(fd(), line_->data() + sent_, line_->size() - sent_, MSG_NOSIGNAL);
    if (sent < 0) return false;
    sent_ += sent;
  }
  line_.reset();
  sent_ = 0;
  return true;
}

// SIOCOUTQ counts the memory of unread buffers. It still gives 1 while the kernel wakes us for
// having freed the last.
bool Connection::has_unread_bytes() const {
  int queued = 0;
  return ::ioctl(fd(), SIOCOUTQ, &queued) == 0 && queued > 1;
}

}  // namespace zes::top
