// What a backend and the engine say to each other. One packet is one message.
//
//   backend                               engine
//   its build id                      ->
//                                     <-  kWelcome and its process id
//   Request                           ->  waits for memory
//                                     <-  Grant, with a new shared buffer if need be
//   fills the buffer; Job             ->
//                                     <-  Batch, of which two may be out at once
//   Taken                             ->
//                                     <-  Done, once all are taken
//
// A Failure may take the place of any answer, and ends the connection. A backend cancels a call
// by closing the connection.
#pragma once

#include "engine/jobs.h"
#include "engine/protocol/wire.h"

namespace pgk::engine {

const char* build_id();

// Answers to a build id. Builds that differ must understand them, so they never change.
constexpr std::string_view kWelcome = "welcome ";
constexpr std::string_view kRetiring = "retiring";  // a newer engine is installed: try again
constexpr std::string_view kStale = "stale";        // the library is not the installed one

// The shared buffer holds the job's arrays, then this many batches.
constexpr size_t kBatchSlots = 2;

struct Request {
  std::string function;
  uint32_t role = 0;
  bool may_use_cpu = true;
  bool may_use_gpu = true;
  bool may_wait = true;  // false inside another call, whose memory it might wait for for ever
  size_t input_bytes = 0;
  Estimate estimate;

  void serialize(auto&& visit) {
    visit(function, role, may_use_cpu, may_use_gpu, may_wait, input_bytes, estimate);
  }
};

struct Grant {
  size_t batch_bytes = 0;
  size_t copy_threads = 1;  // the backend's share of the cores

  void serialize(auto&& visit) { visit(batch_bytes, copy_threads); }
};

struct Batch {
  size_t bytes = 0;

  void serialize(auto&& visit) { visit(bytes); }
};

struct Done {
  bool on_gpu = false;
  std::string reason;
  double kernel_seconds = 0;

  void serialize(auto&& visit) { visit(on_gpu, reason, kernel_seconds); }
};

struct Failure {
  std::string code;
  std::string message;
  std::string detail;
  std::string hint;

  void serialize(auto&& visit) { visit(code, message, detail, hint); }
};

struct DeviceRow {
  bool is_gpu = false;
  std::string name;
  size_t memory_bytes = 0;
  bool usable = false;
  std::string detail;

  void serialize(auto&& visit) { visit(is_gpu, name, memory_bytes, usable, detail); }
};

struct CallRow {
  int32_t pid = 0;
  uint32_t role = 0;
  std::string function;
  bool on_gpu = false;
  std::string state;
  double progress = 0;
  int64_t started = 0;  // microseconds since 1970

  void serialize(auto&& visit) { visit(pid, role, function, on_gpu, state, progress, started); }
};

struct Signal {
  void serialize(auto&& /*visit*/) {}
};
struct Taken : Signal {};
// Each is answered with rows, then Done.
struct ListDevices : Signal {};
struct ListCalls : Signal {};

using ToEngine = std::variant<Request, Job, Taken, ListDevices, ListCalls>;
using ToBackend = std::variant<Grant, Batch, Done, Failure, DeviceRow, CallRow>;

// The message as a `Kind`, which is the only one that may come now.
template <class Kind, class Message>
Kind expect(Message message) {
  require(std::holds_alternative<Kind>(message), "unexpected message");
  return std::get<Kind>(std::move(message));
}

}  // namespace pgk::engine
