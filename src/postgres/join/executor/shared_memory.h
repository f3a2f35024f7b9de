// Memory that a parallel query's leader shares with its workers. It is a memfd, since PostgreSQL's
// own lies in /dev/shm, of which a container has too little.
#pragma once

#include <span>

#include "postgres/support/server.h"

namespace pgk::postgres::join {

class SharedMemory {
 public:
  // By which a worker finds it.
  struct Name {
    int pid;
    int descriptor;
  };

  SharedMemory();
  SharedMemory(const SharedMemory&) = delete;

  // These return whether they have succeeded. It begins empty.
  bool create();
  bool open(Name name);
  bool resize(size_t bytes) const;
  Name name() const { return {MyProcPid, descriptor_}; }

  // Once it has its size.
  std::span<std::byte> map(size_t bytes);
  void unmap();
  void close();

 private:
  bool adopt(int descriptor);

  int descriptor_ = -1;
  std::span<std::byte> mapped_;
};

}  // namespace pgk::postgres::join
