#include "postgres/join/executor/shared_files.h"

#include <utility>

#include "postgres/support/versions.h"

namespace pgk::postgres::join {

void SharedFiles::begin_writing(int number) {
  file_ = create_shared_file(set_, psprintf("%d", number));
}

// A tuple begins with its length.
void SharedFiles::write(TupleTableSlot* row) const {
  bool is_copy = false;
  MinimalTuple tuple = ExecFetchSlotMinimalTuple(row, &is_copy);
  BufFileWrite(file_, tuple, tuple->t_len);
  if (is_copy) pfree(tuple);
}

TupleTableSlot* SharedFiles::read() {
  uint32 length = 0;
  while (file_ == nullptr || BufFileRead(file_, &length, sizeof(length)) == 0) {
    close();
    if (next_ == list_length(numbers_)) return nullptr;
    file_ = open_shared_file(set_, psprintf("%d", list_nth_int(numbers_, next_++)));
  }
  auto* const tuple = static_cast<MinimalTuple>(palloc(length));
  tuple->t_len = length;
  const size_t rest = length - sizeof(length);
  if (BufFileRead(file_, reinterpret_cast<char*>(tuple) + sizeof(length), rest) != rest)
    ereport(ERROR, errcode_for_file_access(),
            errmsg("could not read a Fuzzy Join's temporary file"));
  return ExecStoreMinimalTuple(tuple, slot_, true);
}

void SharedFiles::rewind() {
  close();
  next_ = 0;
}

void SharedFiles::close() {
  if (file_ != nullptr) BufFileClose(std::exchange(file_, nullptr));
}

}  // namespace pgk::postgres::join
