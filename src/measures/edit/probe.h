// An edit distance as an index sees it.
#pragma once

#include "measures/edit/measure.h"
#include "measures/probe.h"
#include "runtime/pacer.h"

namespace pgk::edit {

std::unique_ptr<measures::Probe> make_probe(const Measure& measure, Encoding encoding, Bytes text,
                                            Pacer& pacer);

}  // namespace pgk::edit
