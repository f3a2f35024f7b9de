// What a backend and the engine say to each other. One packet is one message.
//
//   backend                               engine
//   its build id                      ->
//                                     <-  kWelcome and its process id
//   Request                           ->  waits for memory
//                                     <-  Grant, with a new shared buffer if need be
//
// Then either a job:
//
//   fills the buffer; Job             ->
//                                     <-  Output, of which two may be out at once
//   Taken                             ->
//                                     <-  Done, once all are taken
//
// or a search session, in which the engine speaks only when it is asked:
//
//   fills the buffer; OpenSearch      ->
//                                     <-  Opened
//   Widen, if the queries do not fit  ->
//                                     <-  Grant
//   fills the buffer; search::Batch   ->
//                                     <-  Pairs
//   MorePairs, unless those were last ->
//                                     <-  Pairs
//   another batch, or CloseSearch     ->
//
// A session on targets that are prepared already begins with its first batch:
//
//   fills the buffer; SearchShared    ->
//                                     <-  Pairs, and on as above; or Evicted, if nobody holds them
//
// A Failure may take the place of any answer, and ends the connection. So may Evicted in a session,
// which the backend can open again. A backend cancels a call by closing the connection.
// resident.h has the messages about stored arrays.
#pragma once

#include "engine/jobs.h"
#include "engine/protocol/resident.h"
#include "engine/protocol/wire.h"

namespace pgk::engine {

const char* build_id();

// Answers to a build id. Builds that differ must understand them, so they never change.
constexpr std::string_view kWelcome = "welcome ";
constexpr std::string_view kRetiring = "retiring";  // a newer engine is installed: try again
constexpr std::string_view kStale = "stale";        // the library is not the installed one

// The shared buffer holds a message's arrays, then this many slots for results.
constexpr size_t kSlots = 2;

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
  size_t input_bytes = 0;
  size_t slot_bytes = 0;
  size_t copy_threads = 1;  // the backend's share of the cores

  void serialize(auto&& visit) { visit(input_bytes, slot_bytes, copy_threads); }
};

struct Output {
  size_t bytes = 0;

  void serialize(auto&& visit) { visit(bytes); }
};

// Where a call has run so far, and why there.
struct Usage {
  bool on_gpu = false;
  std::string reason;
  double kernel_seconds = 0;
  uint64_t pairs_scored = 0;
  search::Effort effort = {};

  void serialize(auto&& visit) { visit(on_gpu, reason, kernel_seconds, pairs_scored, effort); }
};

struct Done : Usage {};

struct OpenSearch {
  measures::Comparison comparison;
  Side targets;
  size_t expected_queries = 0;
  bool is_early = false;  // the first batch is not ready, so there is time to warm up
  // If not empty, others may search the targets by this from Opened on. Equal tokens must stand
  // for equal comparisons and targets.
  std::string token = {};

  void serialize(auto&& visit) { visit(comparison, targets, expected_queries, is_early, token); }
};

struct SearchShared {
  std::string token;
  search::Batch batch;

  void serialize(auto&& visit) { visit(token, batch); }
};

struct Widen {
  size_t input_bytes = 0;

  void serialize(auto&& visit) { visit(input_bytes); }
};

// They are in the first slot.
struct Pairs {
  size_t count = 0;
  bool last = false;
  Usage usage;
  ShortColumn ids = {};  // of each pair's target, if they are resident

  void serialize(auto&& visit) { visit(count, last, usage, ids); }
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
struct Opened : Signal {};
struct MorePairs : Signal {};
struct CloseSearch : Signal {};
struct Evicted : Signal {};
// Each is answered with rows, then Done.
struct ListDevices : Signal {};
struct ListCalls : Signal {};
struct ListResidents : Signal {};

using ToEngine = std::variant<Request, Job, Taken, ListDevices, ListCalls, OpenSearch, Widen,
                              search::Batch, MorePairs, CloseSearch, LookUp, FindTargets,
                              KeepGroups, KeepTargets, SearchShared, ListResidents>;
using ToBackend = std::variant<Grant, Output, Done, Failure, DeviceRow, CallRow, Opened, Pairs,
                               Evicted, top_k::Answer, TargetsOutline, Missing, ResidentRow>;

// The message as a `Kind`, which is the only one that may come now.
template <class Kind, class Message>
Kind expect(Message message) {
  require(std::holds_alternative<Kind>(message), "unexpected message");
  return std::get<Kind>(std::move(message));
}

}  // namespace pgk::engine
