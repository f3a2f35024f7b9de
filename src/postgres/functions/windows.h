// What window functions share that answer for a whole partition at once, whatever the frame.
#pragma once

#include "postgres/support/versions.h"
#include "postgres/values/ordering.h"
#include "postgres/values/type.h"

namespace pgk::postgres {

// What Answers(window, state) has for the current row. It is made once for each partition, in
// memory that lasts as long.
template <class Answers, class State>
Datum answer_row(FunctionCallInfo fcinfo, State& state) {
  refuse_null_treatment(fcinfo);
  WindowObject window = PG_WINDOW_OBJECT();
  void* const own_memory = WinGetPartitionLocalMemory(window, sizeof(void*));
  Answers*& answers = *static_cast<Answers**>(own_memory);
  if (answers == nullptr) {
    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(own_memory));
    answers = create<Answers>(window, state);
    MemoryContextSwitchTo(caller);
  }
  const NullableDatum answer = answers->of(WinGetCurrentPosition(window));
  fcinfo->isnull = answer.isnull;
  return answer.value;
}

// Fails if they are too many to be numbered.
size_t count_rows(WindowObject window, const char* function);

// A row of the partition, until the next is fetched.
class WindowRow {
 public:
  WindowRow(WindowObject window, size_t row);

  // It may lie in the row.
  NullableDatum argument(int number) const;
  // A copy that can be compared.
  NullableDatum id(int number, const Type& type) const;

 private:
  WindowObject window_;
  NullableDatum first_{};
};

}  // namespace pgk::postgres
