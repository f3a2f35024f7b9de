#include "index/pending.h"

namespace pgk::index {
namespace {

constexpr size_t kMostInPage = kPageBytes - sizeof(PendingLink);
// To log a change, PostgreSQL compares all that the page holds. So a page takes no more rows after
// this, which saves an insert a tenth of its time.
constexpr size_t kEnoughInPage = 2000;

PendingLink read_link(Pages& pages, Owner owner, Block block, size_t end) {
  PendingLink link{};
  pages.read(owner, block, 0, writable(std::span(&link, 1)));
  expect(link.start < end, "A pending list's pages are out of order.");
  return link;
}

}  // namespace

bool is_due_for_merge(const PendingList& list) {
  constexpr size_t kEnoughBytes = 16000;
  constexpr size_t kEnoughRows = 64;
  return list.bytes >= (list.rows >= kEnoughRows ? kEnoughBytes : 16 * kEnoughBytes);
}

void append_pending(Pages& pages, PendingList& list, Bytes encoded) {
  ++list.rows;
  if (list.bytes > 0) {
    const size_t used = list.bytes - read_link(pages, list.owner, list.last, list.bytes).start;
    if (used < kEnoughInPage && used + encoded.size() <= kMostInPage) {
      pages.write(list.owner, list.last, sizeof(PendingLink) + used, encoded);
      list.bytes += encoded.size();
      return;
    }
  }
  while (!encoded.empty()) {
    const Bytes part = encoded.first(std::min(encoded.size(), kMostInPage));
    const PendingLink link{list.last, list.bytes};
    std::vector<uint8_t> page(sizeof(link) + part.size());
    std::ranges::copy(part, std::ranges::copy(raw_item(link), page.begin()).out);
    list.last = pages.add(list.owner, page);
    list.bytes += part.size();
    encoded = encoded.subspan(part.size());
  }
}

PendingPostings::PendingPostings(Pages& pages, const PendingList& list)
    : owner_(list.owner), bytes_(list.bytes) {
  for (PendingLink later{list.last, list.bytes}; later.start > 0;) {
    const Block block = blocks_.emplace_back(later.previous);
    const PendingLink link = read_link(pages, list.owner, block, later.start);
    pages.read(list.owner, block, sizeof(link),
               std::span(bytes_).first(later.start).subspan(link.start));
    starts_.push_back(link.start);
    later = link;
  }
  postings_.reserve(std::min<size_t>(list.rows, list.bytes));
  for (Bytes rest = bytes_; !rest.empty();)
    postings_.push_back(Posting::take_from(rest, pages.has_tenants()));
  expect(postings_.size() == list.rows, "A pending list has the wrong number of rows.");
  std::erase_if(postings_,
                [](const Posting& posting) { return posting.row.item >> 8 == kClearedMark; });
}

void PendingPostings::clear_rows(Pages& pages,
                                 const std::function<void(std::span<Row>)>& clear) const {
  std::vector<Row> rows;
  rows.reserve(postings_.size());
  for (const Posting& posting : postings_) rows.push_back(posting.row);
  clear(rows);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!rows[i].is_dead()) continue;
    const Bytes text = postings_[i].text;
    const size_t at = text.data() + text.size() + offsetof(Row, item) - bytes_.data();
    const size_t page = std::ranges::lower_bound(starts_, at, std::greater()) - starts_.begin();
    pages.write(owner_, blocks_[page], sizeof(PendingLink) + at - starts_[page],
                raw_item(kClearedMark));
  }
}

}  // namespace pgk::index
