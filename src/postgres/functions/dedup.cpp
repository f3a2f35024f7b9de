// dedup, dedup_compact and dedup_bytes.
#include <optional>

#include "postgres/functions/duplicates.h"
#include "postgres/values/anonymous_rows.h"
#include "postgres/values/equality.h"
#include "postgres/values/options.h"
#include "postgres/values/texts.h"

namespace pgk::postgres {
namespace {

constexpr int kMaxWidth = 65536;

// Joins the keys of each slice of the first dimension into one.
Column row_keys(const Column& keys, size_t rows, size_t row_size) {
  if (row_size == 1) return keys;
  if (keys.width > 0) return {keys.bytes, {}, static_cast<uint32_t>(keys.width * row_size)};

  // Each element is preceded by its size, which also tells NULL from empty.
  const std::span<uint8_t> bytes =
      allocate<uint8_t>(keys.bytes.size() + keys.size() * sizeof(uint32_t));
  const std::span<Slice> slices = allocate<Slice>(rows);
  uint8_t* next = bytes.data();
  for (size_t row = 0; row < rows; ++row) {
    const uint8_t* const start = next;
    for (size_t i = row * row_size; i < (row + 1) * row_size; ++i) {
      CHECK_FOR_INTERRUPTS();
      memcpy(next, &keys.slices[i].size, sizeof(uint32_t));
      next = std::ranges::copy(keys[i], next + sizeof(uint32_t)).out;
    }
    slices[row] = Slice(start - bytes.data(), next - start);
  }
  return {Bytes(bytes.data(), next), slices};
}

// A value as an array holds it. Empty for NULL.
Bytes stored_form(const Type& type, NullableDatum value) {
  if (value.isnull) return {};
  ArrayType* const array =
      construct_array(&value.value, 1, type.oid, type.length, type.by_value, type.alignment);
  return {reinterpret_cast<const uint8_t*>(ARR_DATA_PTR(array)),
          ARR_SIZE(array) - ARR_DATA_OFFSET(array)};
}

// Calls use(stored form) for each element of the result.
template <class Use>
void for_results(const Array& array, const Duplicates& duplicates, std::optional<Bytes> fill,
                 const Use& use) {
  const size_t row_size = array.row_size();
  array.for_each([&](size_t i, const char* value) {
    if (!duplicates.has(row_size == 1 ? i : i / row_size)) {
      use(Bytes(reinterpret_cast<const uint8_t*>(value),
                value == nullptr ? 0 : array.type.stored_size(value)));
    } else if (fill) {
      use(*fill);
    }
  });
}

// With no `fill`, duplicates are dropped.
ArrayType* build(const Array& array, const Duplicates& duplicates, std::optional<Bytes> fill) {
  std::array<int, MAXDIM> lengths{};
  std::ranges::copy(array.dimensions, lengths.begin());
  if (!fill) lengths[0] = static_cast<int>(duplicates.survivors());
  const auto make = [&](size_t bytes, bool has_nulls) {
    return NewArray(array.type.oid, {lengths.data(), array.dimensions.size()},
                    fill ? ARR_LBOUND(array.raw) : nullptr, bytes, has_nulls);
  };

  if (array.size > 0 && array.type.is_fixed() && !array.has_nulls() && !(fill && fill->empty())) {
    const Bytes values = array.dense().bytes;
    const NewArray result = make(values.size() / array.rows() * lengths[0], false);
    fill ? duplicates.replace(values, *fill, result.data) : duplicates.compact(values, result.data);
    return result.raw;
  }

  size_t bytes = 0;
  bool has_nulls = false;
  for_results(array, duplicates, fill, [&](Bytes value) {
    bytes += value.size();
    has_nulls |= value.empty();
  });
  const NewArray result = make(bytes, has_nulls);
  auto* next = reinterpret_cast<uint8_t*>(result.data.data());
  size_t i = 0;
  for_results(array, duplicates, fill, [&](Bytes value) {
    if (has_nulls && !value.empty()) result.set_present(i);
    next = std::ranges::copy(value, next).out;
    ++i;
  });
  return result.raw;
}

Datum deduplicate(const char* function, const Array& array, std::optional<NullableDatum> fill) {
  SqlCall call(function);
  const KeyColumns keys = equality_keys(array, nullptr, NullKeys::kDistinct);
  if (!keys.own_bytes) call.keep_off_gpu();
  const Duplicates duplicates(call, row_keys(keys.first, array.rows(), array.row_size()));
  if (!fill) return call.finish(PointerGetDatum(build(array, duplicates, std::nullopt)));
  if (!duplicates.any()) return call.finish(array.unchanged);
  array.type.check(*fill);
  return call.finish(PointerGetDatum(build(array, duplicates, stored_form(array.type, *fill))));
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_dedup) {
  if (PG_ARGISNULL(0)) PG_RETURN_NULL();
  const Array array(fcinfo, 0, "a");
  return deduplicate(
      "dedup", array,
      PG_NARGS() > 1 ? with_literals_as_texts(fcinfo->args[1], array.type.oid) : array.type.zero());
}

PGK_SQL_FUNCTION(pg_kernels_dedup_compact) {
  return deduplicate("dedup_compact", Array(fcinfo, 0, "a"), std::nullopt);
}

PGK_SQL_FUNCTION(pg_kernels_dedup_bytes) {
  const uint32_t width = int_option(fcinfo, 1, "width", 1, kMaxWidth);
  const bool compact = PG_GETARG_BOOL(2);
  const Bytes values = bytes_of(PG_GETARG_BYTEA_PP(0));
  if (values.size() % width != 0) {
    refuse_option("the length of data", psprintf("a multiple of width %u", width),
                  psprintf("%zu", values.size()));
  }

  SqlCall call("dedup_bytes");
  const Duplicates duplicates(call, {values, {}, width});
  const auto result =
      allocate<std::byte>(VARHDRSZ + (compact ? duplicates.survivors() * width : values.size()));
  SET_VARSIZE(result.data(), result.size());
  compact ? duplicates.compact(values, result.subspan(VARHDRSZ))
          : duplicates.replace(values, {}, result.subspan(VARHDRSZ));
  return call.finish(PointerGetDatum(result.data()));
}

}  // namespace pgk::postgres
