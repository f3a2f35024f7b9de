// Checks an index against itself.
#pragma once

#include <functional>

#include "index/contents.h"
#include "index/features.h"

namespace pgk::index {

// Throws Damage unless all that a search relies on follows from the stored texts. Calls
// use(posting, owner) for each posting that is not cleared.
//
// A merge meanwhile makes some rows come again under another owner. This returns, in order, the
// owners that together had each row once; it calls the pending lists' kMetaOwner.
std::vector<Owner> verify(Pages& pages, Features& features,
                          const std::function<void(const Posting&, Owner)>& use);

}  // namespace pgk::index
