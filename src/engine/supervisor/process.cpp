#include "engine/supervisor/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "engine/limits.h"
#include "engine/protocol/mapping.h"
#include "engine/protocol/wire.h"

namespace pgk::engine {
namespace {

using namespace std::chrono_literals;

// More than a background worker has open besides the buffers.
constexpr size_t kOtherDescriptors = 32;

// A copy that placing the engine's descriptors cannot overwrite.
Descriptor out_of_the_way(const Descriptor& descriptor) {
  return Descriptor(checked(fcntl(descriptor.number(), F_DUPFD_CLOEXEC, kSupervisorDescriptor + 1),
                            "could not duplicate a descriptor"));
}

}  // namespace

Process::Process(const std::string& program, const Socket& listener, const Settings& settings)
    : descriptor_limit_(raise_descriptor_limit()) {
  auto [ours, theirs] = Socket::pair();
  socket_ = std::move(ours);
  configure(settings);
  const Descriptor listening = out_of_the_way(listener);
  const Descriptor supervising = out_of_the_way(theirs);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, listening.number(), kListenerDescriptor);
  posix_spawn_file_actions_adddup2(&files, supervising.number(), kSupervisorDescriptor);
  posix_spawn_file_actions_addclosefrom_np(&files, kSupervisorDescriptor + 1);

  // A group of its own keeps the postmaster's signals from it: it ends when told, with status 0.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  const std::array<char*, 2> arguments{const_cast<char*>(program.c_str()), nullptr};
  const int error =
      posix_spawn(&pid_, program.c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "could not run " + program);
}

void Process::configure(const Settings& settings) const { socket_.post(encode(settings).packet); }

std::string Process::receive() {
  Descriptor buffer;
  std::string notice = socket_.receive(&buffer);
  if (notice != kBufferNotice) return notice;

  if (buffer && buffers_.size() + kOtherDescriptors < descriptor_limit_)
    buffers_.push_back(std::move(buffer));
  return {};
}

void Process::close_empty_buffers() {
  std::erase_if(buffers_, [](const Descriptor& held) { return status_of(held).st_blocks == 0; });
}

std::optional<int> Process::stop() {
  socket_ = {};
  std::optional<int> status = reap(1s);
  if (!status) {
    kill(pid_, SIGKILL);
    status = reap(3s);
  }
  std::ranges::for_each(buffers_, empty_buffer);
  return status;
}

std::optional<int> Process::reap(std::chrono::milliseconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (int status = 0; std::chrono::steady_clock::now() < deadline;
       std::this_thread::sleep_for(1ms)) {
    if (waitpid(pid_, &status, WNOHANG) == pid_) return status;
  }
  return std::nullopt;
}

}  // namespace pgk::engine
