// An index's last column is its text. Any before that name a tenant, by their hashes.
#pragma once

#include <optional>
#include <span>

#include "index/format.h"
#include "postgres/support/server.h"

namespace pgk::postgres::fuzzy {

inline int text_column(Relation relation) {
  return IndexRelationGetNumberOfKeyAttributes(relation) - 1;
}

// These are on PostgreSQL's side.
std::optional<index::Kind> kind_in(Oid operator_family);
index::Kind kind_of(Relation relation);
void require_usable_columns(Relation relation);

// From the hash of each leading column in turn, and 0. For one column it is that hash.
index::Tenant with_hash(index::Tenant earlier, uint32_t hash);
index::Tenant tenant_of(Relation relation, const Datum* values, const bool* nulls);

}  // namespace pgk::postgres::fuzzy
