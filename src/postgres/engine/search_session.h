// A search of some targets, in this backend or in the engine. C++ side.
#pragma once

#include "engine/client/bookmark.h"
#include "engine/protocol/protocol.h"

namespace pgk::postgres {

class SearchSession {
 public:
  // The arguments' arrays must outlive it: if the engine drops the session to make room for other
  // calls, it is opened again and goes on where it was.
  // Sessions with one `token` have equal targets, and share them once one has announced them.
  SearchSession(const char* function, const measures::Comparison& comparison, const Side& targets,
                const char* token = "");
  ~SearchSession();

  // Before the first ask: has the targets prepared while the caller gathers queries like these.
  void announce(const search::Batch& sample, size_t queries_to_come);
  void wait_until_prepared();
  // Once the last batch's pairs are all taken. The batch's arrays must stay until its own are.
  // `queries_to_come`, after this batch, is a guess that decides where the search runs.
  void ask(const search::Batch& batch, size_t queries_to_come = 0);
  // The next pairs, in the order that search/session.h gives; none after the last.
  std::span<const search::Pair> take();
  // Whether the last batch needs no more work.
  bool is_done() const;

  engine::Usage usage() const;

 private:
  class Place;
  class InBackend;
  class InEngine;

  void open(const search::Batch& batch);
  bool ask_shared(const search::Batch& batch);
  void ask_anywhere(const search::Batch& batch);

  const char* function_;
  engine::OpenSearch open_;
  size_t queries_asked_ = 0;
  engine::Usage earlier_;  // of the places that it has left
  std::unique_ptr<Place> place_;
  engine::Bookmark bookmark_;
};

// So that workers need not start it, when they may have taken all places for processes.
void start_engine();

}  // namespace pgk::postgres
