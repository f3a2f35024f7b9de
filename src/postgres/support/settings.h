// The extension's settings.
#pragma once

#include "engine/protocol/supervision.h"

namespace pgk::postgres {

enum DeviceSetting { kAuto, kCpu, kGpu };

void define_settings();

DeviceSetting device_setting();
engine::Settings engine_settings();
// pg_kernels.max_memory, or its default.
size_t engine_memory();
bool keeps_resident();
bool is_join_enabled();
size_t join_memory_setting();

}  // namespace pgk::postgres
