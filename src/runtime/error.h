// Failures that end a job. Each keeps its SQLSTATE all the way to the client.
#pragma once

#include <bit>
#include <stdexcept>
#include <string>
#include <utility>

namespace pgk {

namespace sqlstate {
constexpr const char* kProtocolViolation = "08P01";
constexpr const char* kOutOfRange = "22003";
constexpr const char* kInvalidParameter = "22023";
constexpr const char* kOutOfMemory = "53200";
constexpr const char* kLimitExceeded = "54000";
constexpr const char* kNotAvailable = "55000";
constexpr const char* kSystemError = "58000";
constexpr const char* kIndexCorrupted = "XX002";
}  // namespace sqlstate

class Error : public std::runtime_error {
 public:
  Error(std::string code, const std::string& message, std::string detail = {},
        std::string hint = {})
      : runtime_error(message),
        code(std::move(code)),
        detail(std::move(detail)),
        hint(std::move(hint)) {}

  std::string code;
  std::string detail;
  std::string hint;
};

// The exception in flight, as an Error.
Error current_error();

// Refuses a job that the SQL layer would never have built.
inline void require(bool condition, const char* what) {
  if (!condition) throw Error(sqlstate::kProtocolViolation, std::string("malformed job: ") + what);
}

// Of a flag whose byte came as it was from the other process.
inline bool is_sound(const bool& flag) {
  return *reinterpret_cast<const unsigned char*>(&flag) <= 1;
}

}  // namespace pgk
