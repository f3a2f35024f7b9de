// Jaro-Winkler as an index sees it.
#pragma once

#include "measures/jaro_winkler/measure.h"
#include "measures/probe.h"
#include "runtime/pacer.h"

namespace pgk::jaro_winkler {

std::unique_ptr<measures::Probe> make_probe(const Measure& measure, Encoding encoding, Bytes text,
                                            Pacer& pacer);

}  // namespace pgk::jaro_winkler
