// Errors cross between PostgreSQL and C++ here, and nowhere else.
//
// Code in this folder is on PostgreSQL's side unless it is inside call_cpp: it may ereport, so it
// holds nothing that has a destructor, and allocates with palloc.
#pragma once

#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "postgres/support/server.h"
#include "runtime/buffer.h"
#include "runtime/error.h"

namespace pgk::postgres {

// Refers to a callable that outlives it. Unlike std::function, it has no destructor.
template <class... Arguments>
class Callback {
 public:
  template <class Function>
  Callback(const Function& function)  // NOLINT(google-explicit-constructor)
      : function_(&function), call_([](const void* target, Arguments... arguments) {
          (*static_cast<const Function*>(target))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(function_, arguments...); }

 private:
  const void* function_;
  void (*call_)(const void*, Arguments...);
};

// From C++: runs code that may ereport, and throws instead. Its exceptions pass through.
void call_postgres(Callback<> work);

// From C++: throws if the query has been cancelled.
inline void check_for_interrupts() {
  if (INTERRUPTS_PENDING_CONDITION()) call_postgres([] { CHECK_FOR_INTERRUPTS(); });
}

void remember_exception();
[[noreturn]] void report_remembered_exception();

// From PostgreSQL: runs code that may throw, and ereports instead.
template <class Work>
auto call_cpp(const Work& work) {
  try {
    return work();
  } catch (...) {
    remember_exception();
  }
  report_remembered_exception();
}

template <auto Function>
struct Border;

template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct Border<Function> {
  static Result call(Arguments... arguments) {
    return call_cpp([&] { return Function(arguments...); });
  }
};

// A function as PostgreSQL is given it, for a hook or a table of methods. It is on PostgreSQL's
// side all the same, but should it throw, that is an error and not the end of the server.
template <auto Function>
constexpr auto at_border = Border<Function>::call;

// Begins the definition of a function that SQL calls.
#define PGK_SQL_FUNCTION(name)                                                       \
  PGK_EXPORT const Pg_finfo_record* pg_finfo_##name() {                              \
    static const Pg_finfo_record version_1{1};                                       \
    return &version_1;                                                               \
  }                                                                                  \
  static Datum name##_body(PG_FUNCTION_ARGS);                                        \
  PGK_EXPORT Datum name(PG_FUNCTION_ARGS) { return at_border<name##_body>(fcinfo); } \
  static Datum name##_body(PG_FUNCTION_ARGS)

// Uninitialised, in the current memory context.
template <class T>
std::span<T> allocate(size_t count) {
  static_assert(std::is_trivially_destructible_v<T>);
  void* const start = palloc_extended(count * sizeof(T), MCXT_ALLOC_HUGE);
  prefer_huge_pages(start, count * sizeof(T));
  return {static_cast<T*>(start), count};
}

// In the current memory context.
template <class T, class... Arguments>
T* create(Arguments&&... arguments) {
  static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= MAXIMUM_ALIGNOF);
  return new (palloc(sizeof(T))) T{std::forward<Arguments>(arguments)...};
}

// The same for so many, each made by make(its number).
template <class T, class Make>
std::span<T> create_each(size_t count, const Make& make) {
  const std::span<T> all = allocate<T>(count);
  for (size_t i = 0; i < count; ++i) new (&all[i]) T(make(i));
  return all;
}

// Runs cleanup(), which must not throw, when the context is reset or deleted, as after an error.
template <class Cleanup>
void at_reset(MemoryContext context, Cleanup cleanup) {
  using Both = std::pair<MemoryContextCallback, Cleanup>;
  auto* const both = new (MemoryContextAlloc(context, sizeof(Both))) Both({}, cleanup);
  both->first = {[](void* self) { static_cast<Both*>(self)->second(); }, both};
  MemoryContextRegisterResetCallback(context, &both->first);
}

template <class T>
std::span<T> allocate_zeroed(size_t count) {
  const std::span<T> values = allocate<T>(count);
  for (size_t done = 0; done < count; done += kMiB) {
    CHECK_FOR_INTERRUPTS();
    memset(static_cast<void*>(&values[done]), 0, std::min(kMiB, count - done) * sizeof(T));
  }
  return values;
}

}  // namespace pgk::postgres
