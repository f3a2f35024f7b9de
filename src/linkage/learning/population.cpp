#include "linkage/learning/population.h"

#include "linkage/constants.h"
#include "runtime/keys.h"

namespace pgk::linkage {

Population::Population(Context& context, const Table& texts, const Table& values,
                       std::span<const uint32_t> fields)
    : values_(values) {
  const auto has_a_value = [&](size_t row) {
    return std::ranges::any_of(fields,
                               [&](uint32_t field) { return !values.at(row, field).empty(); });
  };
  Buffer<Member> all =
      parallel_select(context, values.size(), texts.grain(), has_a_value, [&](uint32_t row) {
        Member member{0, 0, row};
        if (values.has_source(row)) member.source = ByteKeys::hash({values.sources[row]}, 0) | 1;
        for (const uint32_t field : fields) {
          member.content = ByteKeys::hash({values.at(row, field)}, member.content);
          member.spelling = ByteKeys::hash({texts.at(row, field)}, member.spelling);
        }
        return member;
      });
  parallel_sort(context, all, [](const Member& a, const Member& b) {
    return std::pair(a.key(), a.spelling) < std::pair(b.key(), b.spelling);
  });
  members_ = parallel_select(
      context, all.size(), kGrain,
      [&](size_t i) {
        return i < kMostCopiesOfARow || all[i].key() != all[i - kMostCopiesOfARow].key();
      },
      [&](size_t i) { return all[i]; });

  size_t distinct = 0;
  for (uint32_t row = 0; row < size() && distinct < kFewestRows; ++row)
    distinct += is_copy(row) ? 0 : 1;
  is_too_small_ = distinct < kFewestRows;
  if (!is_too_small_ && members_.back().source != 0) find_kin(context);
  sample_ = parallel_select(
      context, size(), kGrain, [&](uint32_t row) { return is_sampled(row); },
      [](uint32_t row) { return row; });
}

void Population::find_kin(Context& context) {
  kin_ = parallel_map(context, size(), [&](uint32_t row) {
    if (members_[row].source == 0) return Range{row, row + 1};
    const auto same = std::ranges::equal_range(members_, members_[row].source, {}, &Member::source);
    return Range::of(same.begin() - members_.begin(), same.end() - members_.begin());
  });
  are_two_tables_ = members_.front().source != 0 && kin_.front().end == kin_.back().begin;
  is_too_small_ = size() - std::ranges::max(kin_, {}, &Range::size).size() < kFewestRows / 2;
}

bool Population::is_sampled(uint32_t row) const {
  const size_t among = are_two_tables_ ? 2 * size_t{kin_[row].size()} : size();
  return (members_[row].content >> 32) * among >> 32 < kSampledRows;
}

}  // namespace pgk::linkage
