// The inner rows of a parallel join, where they do not fit in memory. Each process writes a file of
// its own, and then reads all.
#pragma once

#include <span>

#include "postgres/support/server.h"

namespace pgk::postgres::join {

class SharedFiles {
 public:
  SharedFiles(SharedFileSet* set, TupleTableSlot* slot) : set_(set), slot_(slot) {}

  void begin_writing(int number);
  void write(TupleTableSlot* row) const;
  // Of the files with these numbers, once all are closed.
  void begin_reading(List* numbers) { numbers_ = numbers; }
  // Null after the last.
  TupleTableSlot* read();
  void rewind();
  void close();

 private:
  SharedFileSet* set_;
  TupleTableSlot* slot_;
  List* numbers_ = NIL;
  int next_ = 0;
  BufFile* file_ = nullptr;
};

}  // namespace pgk::postgres::join
