// Trigram similarity as an index sees it.
#pragma once

#include "measures/probe.h"
#include "measures/trigram/measure.h"
#include "runtime/pacer.h"

namespace pgk::trigram {

std::unique_ptr<measures::Probe> make_probe(const Measure& measure, Encoding encoding, Bytes text,
                                            Pacer& pacer);

}  // namespace pgk::trigram
