// An index on pages in memory, and texts to put in it.
#pragma once

#include <map>
#include <random>

#include "index/merge.h"
#include "index/meta.h"
#include "index/pending.h"
#include "index/search/lasting_search.h"
#include "index/segment.h"
#include "index/verify.h"
#include "search_samples.h"

namespace pgk::test {

class PagesInMemory final : public index::Pages {
 public:
  using Pages::Pages;

  struct Page {
    index::Owner owner;
    std::vector<uint8_t> bytes;
  };

  size_t read_up_to(index::Owner owner, index::Block block, size_t offset,
                    std::span<uint8_t> out) override {
    if (before_read) before_read(block);
    const std::vector<uint8_t>& bytes = owned(owner, block);
    if (offset >= bytes.size()) return 0;
    const size_t size = std::min(out.size(), bytes.size() - offset);
    std::copy_n(&bytes[offset], size, out.data());
    return size;
  }

  void write(index::Owner owner, index::Block block, size_t offset, Bytes given) override {
    std::vector<uint8_t>& bytes = owned(owner, block);
    EXPECT_LE(offset + given.size(), index::kPageBytes);
    bytes.resize(std::max(bytes.size(), offset + given.size()));
    std::ranges::copy(given, &bytes[offset]);
  }

  index::Block add(index::Owner owner, Bytes bytes) override {
    EXPECT_LE(bytes.size(), index::kPageBytes);
    pages.push_back({owner, {bytes.begin(), bytes.end()}});
    return pages.size() - 1;
  }

  void take_pages_of(index::Owner owner) {
    for (Page& page : pages) {
      if (page.owner == owner) page = {kTaken, {}};
    }
  }

  std::vector<Page> pages;
  std::function<void(index::Block)> before_read;

 private:
  static constexpr index::Owner kTaken = UINT64_MAX;

  std::vector<uint8_t>& owned(index::Owner owner, index::Block block) {
    if (block < pages.size() && pages[block].owner == kTaken) throw index::PageReused();
    index::expect(block < pages.size() && pages[block].owner == owner, "No such page.");
    return pages[block].bytes;
  }
};

inline Bytes bytes_of(const std::string& text) { return index::raw(std::span(text)); }

inline index::Row row_numbered(size_t number) {
  return {static_cast<uint16_t>(number >> 20), static_cast<uint16_t>(number >> 4),
          static_cast<uint16_t>(number % 16 + 1)};
}

inline size_t number_of(index::Row row) {
  return (size_t{row.block_high} << 20) + (size_t{row.block_low} << 4) + row.item - 1;
}

class IndexInMemory {
 public:
  using Text = std::optional<std::u32string>;
  static constexpr index::Tenant kTenants = 7;

  explicit IndexInMemory(index::Kind kind, bool has_tenants = false)
      : pages(has_tenants), features(kind, test_encoding()), kind_(kind) {
    index::Meta empty = index::empty_meta(kind, has_tenants);
    pages.add(index::kMetaOwner, index::encode_meta(empty));
  }

  index::Meta meta() { return index::read_meta(pages, kind_); }

  std::string stored(const std::u32string& text) const {
    if (kind_ == index::Kind::kCharacters) return to_bytes(text);
    std::string words;
    for (const std::u32string& word : words_of(text)) words += to_bytes(word) + " ";
    return words;
  }

  void insert(const Text& text, size_t number) {
    const std::string bytes = stored(text.value_or(U""));
    index::Posting posting = features.posting(bytes_of(bytes), row_numbered(number));
    if (!text) posting.size = index::kNullSize;
    if (pages.has_tenants()) posting.tenant = number % kTenants;
    std::vector<uint8_t> encoded;
    posting.append_to(encoded, pages.has_tenants());
    if (!index::has_room(meta().open, encoded)) merge_into_one(kMostSources);
    index::Meta changed = meta();
    index::append_pending(pages, changed.open, encoded);
    store(changed);
  }

  // The pending list, with up to that many of the newest segments, whose pages are taken at once.
  void merge_into_one(size_t source_count) {
    index::Meta changed = meta();
    const auto newest = changed.segments().last(std::min(source_count, changed.segments().size()));
    const index::Segments sources(newest.begin(), newest.end());
    index::PendingPostings pending(pages, std::exchange(changed.open, {changed.next_owner++}));
    const auto merged =
        index::merge(pages, features, changed.next_owner++, pending.postings(), sources);
    index::replace_segments(pages, changed, sources, merged, changed.next_owner++)
        .store_in(changed);
    store(changed);
    for (const index::Segment& source : sources) pages.take_pages_of(source.owner);
  }

  void clear_if(const std::function<bool(size_t)>& is_dead) {
    const auto clear = [&](std::span<index::Row> rows) {
      for (index::Row& row : rows)
        row.item = row.is_dead() || is_dead(number_of(row)) ? 0 : row.item;
    };
    const index::Meta now = meta();
    index::PendingPostings(pages, now.open).clear_rows(pages, clear);
    for (const index::Segment& segment : index::all_segments(pages, now))
      index::clear_rows(pages, segment, clear);
  }

  // Calls meanwhile() at each step of the search. If that returns true, the search pauses.
  std::vector<index::Hit> search(
      const measures::Formula& formula, const std::u32string& text, const index::Request& request,
      const std::function<bool()>& meanwhile = [] { return false; }) {
    Pacer pacer([] {});
    const std::string bytes = stored(text);
    measures::PairScorer probe(test_encoding(), pacer);
    index::Question question(probe, formula, features, bytes_of(bytes));
    index::LastingSearch search(pages, {pages, kind_}, question, request);
    std::vector<index::Hit> hits;
    while (true) {
      meanwhile();
      bool has_paused = false;
      if (const auto hit = search.next([&] { return has_paused = meanwhile(); })) {
        hits.push_back(*hit);
      } else if (!has_paused) {
        return hits;
      }
    }
  }

  size_t count_verified() {
    std::map<index::Owner, size_t> counts;
    const auto note = [&](const index::Posting& /*posting*/, index::Owner owner) {
      ++counts[owner];
    };
    size_t count = 0;
    for (const index::Owner owner : index::verify(pages, features, note)) count += counts[owner];
    return count;
  }

  static constexpr size_t kMostSources = index::kMaxSegments;
  PagesInMemory pages;
  index::Features features;

 private:
  void store(index::Meta& changed) {
    pages.write(index::kMetaOwner, index::kMetaBlock, 0, index::encode_meta(changed));
  }

  index::Kind kind_;
};

// Families of near copies, and some NULLs. The letters after z take three bytes each.
inline std::vector<IndexInMemory::Text> similar_texts(size_t count, uint32_t alphabet,
                                                      const std::vector<size_t>& lengths,
                                                      std::mt19937& random) {
  const auto letter = [&]() -> char32_t {
    const uint32_t number = random() % alphabet;
    return number < 26 ? 'a' + number : 0x4E00 + number;
  };
  std::vector<IndexInMemory::Text> texts;
  while (texts.size() < count) {
    std::u32string text;
    if (texts.empty() || random() % 3 == 0) {
      std::generate_n(std::back_inserter(text), lengths[random() % lengths.size()], letter);
    } else {
      text = texts[random() % texts.size()].value_or(U"");
      for (size_t slips = random() % 3; slips > 0; --slips)
        text.replace(random() % (text.size() + 1), random() % 2, random() % 2, letter());
    }
    texts.push_back(random() % 200 == 0 ? std::nullopt : std::optional(text));
  }
  return texts;
}

}  // namespace pgk::test
