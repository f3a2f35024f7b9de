// A hash table that takes its memory from a resource, such as a job's.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory_resource>

namespace pgk {

template <class Key, class Value>
using FlatMap =
    boost::unordered_flat_map<Key, Value, boost::hash<Key>, std::equal_to<>,
                              std::pmr::polymorphic_allocator<std::pair<const Key, Value>>>;

}  // namespace pgk
