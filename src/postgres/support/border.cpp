#include "postgres/support/border.h"

#include <array>
#include <exception>

namespace pgk::postgres {
namespace {

// Not a std::exception, so that nothing on the way handles it by mistake.
struct PostgresError {
  ErrorData* data;
};

// Static, since allocating could fail, and ereport must not jump out of a handler.
struct {
  ErrorData* from_postgres;
  std::array<char, 6> code;
  std::array<char, 512> message, detail, hint;
} remembered;

template <size_t Size>
void copy_text(std::array<char, Size>& to, const char* from) {
  strlcpy(to.data(), from, Size);
}

}  // namespace

void call_postgres(Callback<> work) {
  MemoryContext context = CurrentMemoryContext;
  ErrorData* volatile error = nullptr;
  std::exception_ptr exception;
  PG_TRY();
  {
    // Leaving by an exception would skip PG_END_TRY, and the next error would jump to a dead frame.
    try {
      work();
    } catch (...) {
      exception = std::current_exception();
    }
  }
  PG_CATCH();
  {
    MemoryContextSwitchTo(context);
    error = CopyErrorData();
    FlushErrorState();
  }
  PG_END_TRY();
  if (error != nullptr) throw PostgresError{error};
  if (exception) std::rethrow_exception(exception);
}

void remember_exception() {
  remembered = {};
  try {
    try {
      throw;
    } catch (const std::exception&) {
      const Error error = current_error();
      copy_text(remembered.code, error.code.c_str());
      copy_text(remembered.message, error.what());
      copy_text(remembered.detail, error.detail.c_str());
      copy_text(remembered.hint, error.hint.c_str());
    }
  } catch (const PostgresError& error) {
    remembered.from_postgres = error.data;
  } catch (const std::bad_alloc&) {
    copy_text(remembered.code, sqlstate::kOutOfMemory);
    copy_text(remembered.message, "out of memory");
  } catch (...) {
    copy_text(remembered.code, sqlstate::kSystemError);
    copy_text(remembered.message, "pg_kernels failed with an exception of an unknown type");
  }
}

void report_remembered_exception() {
  if (remembered.from_postgres != nullptr) ReThrowError(remembered.from_postgres);
  const auto& code = remembered.code;
  ereport(ERROR, errcode(MAKE_SQLSTATE(code[0], code[1], code[2], code[3], code[4])),
          errmsg("%s", remembered.message.data()),
          remembered.detail[0] != '\0' ? errdetail("%s", remembered.detail.data()) : 0,
          remembered.hint[0] != '\0' ? errhint("%s", remembered.hint.data()) : 0);
}

}  // namespace pgk::postgres
