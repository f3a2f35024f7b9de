#include "postgres/join/executor/held_rows.h"

namespace pgk::postgres::join {
namespace {

// Returns the offset of so many new bytes.
size_t make_room(GrowingArray<uint8_t>& bytes, size_t size, size_t alignment) {
  const size_t start = round_up(bytes.size(), alignment);
  const size_t padding = start - bytes.size();
  std::fill_n(bytes.extend(padding + size), padding, 0);
  return start;
}

template <class T>
void gather(GrowingArray<T>& array, std::span<const uint32_t> order) {
  const size_t width = array.size() / order.size();
  const std::span<T> before = allocate<T>(array.size());
  std::ranges::copy(array.items(), before.begin());
  for (size_t place = 0; place < order.size(); ++place) {
    CHECK_FOR_INTERRUPTS();
    std::copy_n(before.data() + order[place] * width, width, array.items().data() + place * width);
  }
  pfree(before.data());
}

}  // namespace

void HeldRows::for_arrays(auto&& use) {
  use(values_, holdings_, data_, texts_, slices_, blocks_, kinds_);
}

void HeldRows::clear() {
  for_arrays([](auto&... arrays) { (arrays.clear(), ...); });
  all_kinds_ = 0;
  searchable_.reset(0);
}

void HeldRows::release() {
  clear();
  for_arrays([](auto&... arrays) { (arrays.release(), ...); });
  searchable_.release();
}

// As a value of type text, so that it can stand for its column.
size_t HeldRows::add_text(Bytes text) {
  const bool is_short = VARHDRSZ_SHORT + text.size() <= VARATT_SHORT_MAX;
  const size_t header = is_short ? VARHDRSZ_SHORT : VARHDRSZ;
  const size_t start = make_room(texts_, header + text.size(), header);
  uint8_t* const value = &texts_[start];
  if (is_short) {
    SET_VARSIZE_SHORT(value, header + text.size());
  } else {
    SET_VARSIZE(value, header + text.size());
  }
  std::ranges::copy(text, value + header);
  slices_.push_back(Slice(start + header, text.size()));
  return start;
}

void HeldRows::add_fields(const SearchKey& key) {
  for (const Slice field : key.fields)
    slices_.push_back(Slice(texts_.size() + field.offset, field.size));
  texts_.append(key.text);
}

// With NULLs for the rows that are not searchable. Those may come before the number of fields is
// known.
void HeldRows::pad_slices() {
  while (slices_.size() < size_t{size()} * field_count_) slices_.push_back({0, kNone});
}

size_t HeldRows::add_data(Datum value, int length) {
  const auto* const source = static_cast<const char*>(DatumGetPointer(value));
  if (length == -1 && VARATT_IS_EXTERNAL_EXPANDED(source)) {
    const size_t size = EOH_get_flat_size(DatumGetEOHP(value));
    const size_t start = make_room(data_, size, MAXIMUM_ALIGNOF);
    EOH_flatten_into(DatumGetEOHP(value), &data_[start], size);
    return start;
  }
  const size_t size = datumGetSize(value, false, length);
  const size_t start =
      make_room(data_, size, length == -1 && VARATT_IS_SHORT(source) ? 1 : MAXIMUM_ALIGNOF);
  memcpy(&data_[start], source, size);
  return start;
}

void HeldRows::add(const Datum* values, const bool* nulls, const SearchKey& key) {
  std::optional<size_t> text_start;
  searchable_.widen(size() + 1);
  if (key.kind == RowKind::kSearchable) {
    searchable_.add(size());
    field_count_ = std::max<size_t>(key.fields.size(), 1);
    pad_slices();
    if (key.fields.empty()) {
      text_start = add_text(key.text);
    } else {
      add_fields(key);
    }
  }
  if (has_blocks_) blocks_.push_back(key.block);
  kinds_.push_back(key.kind);
  all_kinds_ |= bit(key.kind);

  Datum* const held = values_.extend(width_);
  Holding* const holdings = holdings_.extend(width_);
  for (int i = 0; i < width_; ++i) {
    const Form_pg_attribute column = TupleDescAttr(columns_, i);
    if (nulls[i] || column->attbyval) {
      holdings[i] = nulls[i] ? Holding::kNull : Holding::kValue;
      held[i] = values[i];
    } else if (i == text_column_ && text_start && key.is_of_column) {
      holdings[i] = Holding::kInTexts;
      held[i] = *text_start;
    } else {
      holdings[i] = Holding::kInData;
      held[i] = add_data(values[i], column->attlen);
    }
  }
}

void HeldRows::show(size_t row, Datum* values, bool* nulls) const {
  for (int i = 0; i < width_; ++i) {
    const NullableDatum held = value(row, i);
    values[i] = held.value;
    nulls[i] = held.isnull;
  }
}

void HeldRows::reorder(std::span<const uint32_t> order) {
  gather(values_, order);
  gather(holdings_, order);
  gather(slices_, order);
  gather(blocks_, order);
  gather(kinds_, order);
  take_stock();
}

void HeldRows::take_stock() {
  all_kinds_ = 0;
  searchable_.reset(size());
  for (uint32_t row = 0; row < size(); ++row) {
    all_kinds_ |= bit(kinds_[row]);
    if (kinds_[row] == RowKind::kSearchable) searchable_.add(row);
  }
}

Extent HeldRows::extent() const {
  return {size(), MAXALIGN(data_.size()), MAXALIGN(texts_.size())};
}

void HeldRows::for_sizes(auto& rows, const Extent& extent, auto&& use) {
  use(rows.values_, extent.rows * rows.width_);
  use(rows.blocks_, rows.has_blocks_ ? extent.rows : 0);
  use(rows.slices_, extent.rows);
  use(rows.data_, extent.data_bytes);
  use(rows.texts_, extent.text_bytes);
  use(rows.holdings_, extent.rows * rows.width_);
  use(rows.kinds_, extent.rows);
}

size_t HeldRows::bytes_for(const Extent& whole) const {
  size_t bytes = 0;
  for_sizes(*this, whole, [&]<class T>(const GrowingArray<T>& /*array*/, size_t count) {
    bytes += count * sizeof(T);
  });
  return bytes;
}

void HeldRows::borrow(std::span<std::byte> memory, const Extent& whole) {
  for_sizes(*this, whole, [&]<class T>(GrowingArray<T>& array, size_t count) {
    array.borrow({reinterpret_cast<T*>(memory.data()), count});
    memory = memory.subspan(count * sizeof(T));
  });
}

void HeldRows::copy_to(HeldRows& whole, const Extent& before,
                       std::span<const uint32_t> places) const {
  if (places.empty()) {
    std::ranges::copy(data_.items(), whole.data_.items().data() + before.data_bytes);
    std::ranges::copy(texts_.items(), whole.texts_.items().data() + before.text_bytes);
  }
  const std::array<Datum, 4> shifts{0, 0, before.data_bytes, before.text_bytes};
  for (size_t row = 0; row < size(); ++row) {
    CHECK_FOR_INTERRUPTS();
    const size_t place = places.empty() ? before.rows + row : places[row];
    for (int i = 0; i < width_; ++i) {
      const Holding holding = whole.holdings_[place * width_ + i] = holdings_[row * width_ + i];
      whole.values_[place * width_ + i] =
          values_[row * width_ + i] + shifts[static_cast<size_t>(holding)];
    }
    whole.slices_[place] = Slice(slices_[row].offset + before.text_bytes, slices_[row].size);
    whole.kinds_[place] = kinds_[row];
    if (has_blocks_) whole.blocks_[place] = blocks_[row];
  }
}

SearchKey HeldRows::key_of(size_t row) const {
  SearchKey key{.kind = kinds_[row], .block = block(row)};
  if (key.kind == RowKind::kSearchable)
    key.text = texts_.items().subspan(slices_[row].offset, slices_[row].size);
  key.is_of_column =
      text_column_ >= 0 && holdings_[row * width_ + text_column_] == Holding::kInTexts;
  return key;
}

Side HeldRows::side(size_t rows) const {
  rows = std::min<size_t>(rows, size());
  const std::span slices = slices_.items().first(rows * field_count_);
  const auto last =
      std::find_if(slices.rbegin(), slices.rend(), [](Slice slice) { return slice.size != kNone; });
  const Bytes blocks(reinterpret_cast<const uint8_t*>(blocks_.items().data()),
                     has_blocks_ ? rows * sizeof(uint64_t) : 0);
  // Only rows that have never been reordered are taken in part.
  const size_t bytes = rows == size()          ? texts_.size()
                       : last == slices.rend() ? 0
                                               : last->offset + last->size;
  return {{texts_.items().first(bytes), slices},
          {.bytes = blocks, .width = sizeof(uint64_t)},
          field_count_,
          {searchable_.bits().first(ceil_div(rows, 8))}};
}

}  // namespace pgk::postgres::join
