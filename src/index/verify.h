// Checks an index against itself.
#pragma once

#include <functional>

#include "index/contents.h"
#include "index/features.h"

namespace pgk::index {

// Throws Damage unless all that a search relies on follows from the stored texts. Calls use(entry)
// for each entry that is not cleared.
void verify(Pages& pages, const Contents& contents, Features& features,
            const std::function<void(const Entry&)>& use);

}  // namespace pgk::index
