# read_connection.pl PID PATH: prints five lines from that process's connection to the socket PATH.
use strict;
use warnings;
use Socket;

my ($pid, $path) = @ARGV;
my ($pidfd_open, $pidfd_getfd) = (434, 438);
my $pidfd = syscall($pidfd_open, $pid + 0, 0);
for my $fd (map { /(\d+)$/ } glob "/proc/$pid/fd/*") {
  open(my $socket, '<&=', syscall($pidfd_getfd, $pidfd, $fd + 0, 0)) or next;
  my $peer = getpeername($socket);
  next unless $peer && sockaddr_family($peer) == AF_UNIX && unpack_sockaddr_un($peer) eq $path;
  my $text = '';
  until (($text =~ tr/\n//) >= 5) {
    sysread($socket, $text, 65536, length $text);
    sleep 1;
  }
  print $text;
  exit;
}
die "process $pid has no connection to $path\n";
