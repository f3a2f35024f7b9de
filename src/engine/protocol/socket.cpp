#include "engine/protocol/socket.h"

#include <poll.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "runtime/error.h"

namespace pgk::engine {
namespace {

constexpr int kType = SOCK_SEQPACKET | SOCK_CLOEXEC;

struct Address {
  explicit Address(std::string_view path) {
    path.copy(address.sun_path, sizeof address.sun_path - 1);
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
  sockaddr_un address{.sun_family = AF_UNIX};
};

struct Envelope {
  Envelope(const char* data, size_t size) : part{const_cast<char*>(data), size} {}
  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
};

ssize_t send_packet(int socket, std::string_view packet, const Descriptor& attachment, int flags) {
  Envelope envelope(packet.data(), packet.size());
  if (attachment) {
    cmsghdr* const rights = CMSG_FIRSTHDR(&envelope.header);
    *rights = {
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    const int attached = attachment.number();
    std::memcpy(CMSG_DATA(rights), &attached, sizeof attached);
  } else {
    envelope.header.msg_controllen = 0;
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket, &envelope.header, flags | MSG_NOSIGNAL));
}

bool is_ready(int descriptor, short events, std::chrono::milliseconds timeout) {
  pollfd request{descriptor, events, 0};
  return poll(&request, 1, static_cast<int>(timeout.count())) > 0;
}

}  // namespace

Socket Socket::listen(const char* path) {
  Socket listener(checked(socket(AF_UNIX, kType | SOCK_NONBLOCK, 0), "could not create a socket"));
  unlink(path);
  checked(bind(listener.number(), Address(path).get(), sizeof(sockaddr_un)),
          "could not bind the socket");
  checked(chmod(path, S_IRUSR | S_IWUSR), "could not protect the socket");
  checked(::listen(listener.number(), SOMAXCONN), "could not listen on the socket");
  return listener;
}

Socket Socket::connect(const char* path) {
  Socket client(checked(socket(AF_UNIX, kType | SOCK_NONBLOCK, 0), "could not create a socket"));
  if (::connect(client.number(), Address(path).get(), sizeof(sockaddr_un)) < 0) return {};
  return client;
}

std::pair<Socket, Socket> Socket::pair() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, kType, 0, ends.data()), "could not create a socket pair");
  return {Socket(ends[0]), Socket(ends[1])};
}

bool Socket::send(std::string_view packet, const Descriptor& attachment) const {
  const ssize_t sent = send_packet(number(), packet, attachment, 0);
  if (sent < 0 && (errno == EPIPE || errno == ECONNRESET)) return false;
  checked(static_cast<int>(sent), "could not send a message");
  return true;
}

bool Socket::post(std::string_view packet, const Descriptor& attachment) const {
  return send_packet(number(), packet.substr(0, kMaxPacket), attachment, MSG_DONTWAIT) >= 0;
}

std::string Socket::receive(Descriptor* attachment) const {
  std::array<char, kMaxPacket> packet;
  Envelope envelope(packet.data(), packet.size());
  if (attachment == nullptr) envelope.header.msg_controllen = 0;
  ssize_t size = 0;
  // A reset is reported once, ahead of the packets that were sent before it.
  do {
    size = recvmsg(number(), &envelope.header, MSG_CMSG_CLOEXEC);
  } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  if (checked(static_cast<int>(size), "could not receive a message") == 0) throw Disconnected();

  if (const cmsghdr* const rights = CMSG_FIRSTHDR(&envelope.header); rights && attachment) {
    int attached = -1;
    std::memcpy(&attached, CMSG_DATA(rights), sizeof attached);
    *attachment = Descriptor(attached);
  }
  require((envelope.header.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) == 0, "message cut short");
  return {packet.data(), static_cast<size_t>(size)};
}

bool Socket::wait_readable(std::chrono::milliseconds timeout) const {
  return is_ready(number(), POLLIN, timeout);
}

bool Socket::is_hung_up() const { return is_ready(number(), POLLRDHUP, {}); }

ucred Socket::peer() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  checked(getsockopt(number(), SOL_SOCKET, SO_PEERCRED, &peer, &size), "could not identify a peer");
  return peer;
}

}  // namespace pgk::engine
