// Clears away version 0.1.0, whose files lay at the top of the data directory, where its socket
// made pg_rewind fail.
#pragma once

#include <sys/types.h>

namespace pgk::engine {

class FirstRelease {
 public:
  // Tells its engine, if one runs, to finish its calls and end.
  void retire();
  // Removes its files once its supervisor has gone, which writes one of them as it goes.
  void sweep();

 private:
  pid_t supervisor_ = 0;
  bool swept_ = false;
};

}  // namespace pgk::engine
