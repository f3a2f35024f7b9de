#include "linkage/learning/neighbours.h"

#include "linkage/constants.h"
#include "runtime/arithmetic.h"
#include "runtime/heap.h"
#include "runtime/keys.h"
#include "text/utf8.h"

namespace pgk::linkage {
namespace {

int bits_for(size_t rows) { return std::clamp<int>(std::bit_width(64 * rows), 14, 21); }

// Each has counts of its own.
size_t shares_for(size_t rows, size_t threads) {
  return std::clamp<size_t>(rows / 20'000, 1, std::min<size_t>(threads, 16));
}

struct Nearer {
  bool operator()(const Neighbour& a, const Neighbour& b) const {
    return a.cosine != b.cosine ? a.cosine > b.cosine : a.row < b.row;
  }
};

}  // namespace

// Lists a row's tokens: its trigrams; and keys, which find rows but do not count in a cosine.
class NeighbourIndex::Reader {
 public:
  explicit Reader(const NeighbourIndex& index) : index_(index) {}

  std::span<uint32_t> read(uint32_t row, bool with_keys) {
    count_ = 0;
    ++serial_;
    uint64_t before = 0;
    uint64_t whole = 0;
    for (size_t i = 0; i < index_.fields_.size(); ++i) {
      const Bytes value = index_.population_.value(row, index_.fields_[i]);
      const auto is_it = [&](Bytes other) { return std::ranges::equal(other, value); };
      if (value.empty() || std::ranges::any_of(index_.placeholders_[i], is_it)) continue;
      tokens_.resize(std::max(tokens_.size(), count_ + value.size() + 3));
      add_trigrams(value);
      if (!with_keys) continue;
      // In a large table even rare trigrams are common, but not a value, or two together.
      const uint64_t own = ByteKeys::hash({value}, i);
      add(own, 1);
      if (before != 0) add(own + 3 * before, 1);
      before = own;
      whole = scramble(whole + own);
    }
    if (whole != 0) add(whole, 1);
    return std::span(tokens_).first(count_);
  }

 private:
  void add_trigrams(Bytes value) {
    const auto next = [&] {
      return value.empty()               ? U' '
             : value[0] < kFirstWideCode ? std::exchange(value, value.subspan(1))[0]
                                         : take_code(value);
    };
    uint64_t letters = uint64_t{' '} << 21 | next();
    for (bool is_last = false; !is_last;) {
      is_last = value.empty();
      letters = (letters << 21 | next()) & INT64_MAX;
      add(letters, 0);
    }
  }

  // Mostly once, since a small table remembers those of this row.
  void add(uint64_t code, uint32_t kind) {
    const uint32_t token = kind << index_.bits_ | scramble(code) >> (64 - index_.bits_);
    const uint64_t stamp = serial_ << 32 | token;
    tokens_[count_] = token;
    count_ += std::exchange(stamps_[token % stamps_.size()], stamp) == stamp ? 0 : 1;
  }

  const NeighbourIndex& index_;
  std::vector<uint32_t> tokens_;
  size_t count_ = 0;
  uint64_t serial_ = 0;
  std::array<uint64_t, 2048> stamps_{};
};

// On one core.
class NeighbourIndex::Search {
 public:
  explicit Search(const NeighbourIndex& index)
      : index_(index),
        reader_(index),
        sums_(index.context_.memory, index.population_.size()),
        held_(index.context_.memory, (size_t{1} << index.bits_) / 8) {}

  void find(uint32_t row, std::span<Neighbour> nearest) {
    const std::span<const uint32_t> tokens = reader_.read(row, true);
    own_.assign(tokens.begin(), tokens.end());
    read_lists();
    std::ranges::fill(nearest, Neighbour{kNone, 0});
    const Range kin = index_.population_.kin_of(row);
    for (const uint32_t other : std::span(met_).first(met_count_)) {
      const Neighbour found{other, std::exchange(sums_[other], 0) * index_.inverse_norms_[other]};
      if (Nearer()(found, nearest[0]) && !kin.contains(other))
        replace_worst(nearest.data(), nearest.size(), found, Nearer());
    }
    for (const uint32_t token : own_) {
      if (index_.is_trigram(token)) held_[token / 8] |= 1U << token % 8;
    }
    for (Neighbour& neighbour : nearest) {
      if (neighbour.row != kNone)
        neighbour.cosine = shared_with(neighbour.row) *
                           (index_.inverse_norms_[row] * index_.inverse_norms_[neighbour.row]);
    }
    for (const uint32_t token : own_) {
      if (index_.is_trigram(token)) held_[token / 8] = 0;
    }
    std::ranges::sort(nearest, Nearer());
  }

 private:
  void read_lists() {
    const std::span<const uint32_t> starts = index_.starts_;
    rarest_.clear();
    for (const uint32_t token : own_) {
      if (index_.has_list(token))
        rarest_.push_back(uint64_t{starts[token + 1] - starts[token]} << 32 | token);
    }
    std::ranges::sort(rarest_);
    met_count_ = 0;
    size_t read = 0;
    for (size_t i = 0; i < rarest_.size() && read < kListedRowsRead; ++i) {
      const auto token = static_cast<uint32_t>(rarest_[i]);
      const float mass = index_.masses_[token];
      size_t count = met_count_;
      read += rarest_[i] >> 32;
      for (const uint32_t other : index_.lists_.subspan(starts[token], rarest_[i] >> 32)) {
        met_[count] = other;
        count += sums_[other] == 0 ? 1 : 0;
        sums_[other] += mass;
      }
      met_count_ = count;
    }
  }

  float shared_with(uint32_t row) {
    float shared = 0;
    for (const uint32_t token : reader_.read(row, false))
      shared += index_.masses_[token] * static_cast<float>(held_[token / 8] >> token % 8 & 1);
    return shared;
  }

  const NeighbourIndex& index_;
  Reader reader_;
  Buffer<float> sums_;
  Buffer<uint8_t> held_;  // a bit for each of the row's trigrams
  std::vector<uint32_t> own_;
  std::vector<uint64_t> rarest_;
  std::vector<uint32_t> met_ = std::vector<uint32_t>(2 * kListedRowsRead + 1);
  size_t met_count_ = 0;
};

size_t NeighbourIndex::bytes(size_t rows, size_t fields, size_t letters, size_t threads) {
  const size_t shares = shares_for(rows, threads);
  return sizeof(uint32_t) * ((shares + 2) * (size_t{2} << bits_for(rows)) + letters +
                             rows * (2 * fields + 2 + shares));
}

NeighbourIndex::NeighbourIndex(Context& context, const Population& population,
                               std::span<const Profile> profiles)
    : context_(context),
      population_(population),
      bits_(bits_for(population.size())),
      masses_(context.memory, size_t{2} << bits_),
      starts_(context.memory, masses_.size() + 1),
      inverse_norms_(context.memory, population.size()) {
  for (const Profile& profile : profiles) {
    fields_.push_back(profile.field);
    placeholders_.emplace_back();
    for (const CommonValue& value : profile.common) {
      if (value.is_placeholder) placeholders_.back().push_back(value.value);
    }
  }
  const size_t rows = population.size();
  const size_t tokens = masses_.size();
  const size_t shares = shares_for(rows, context.threads());
  const size_t share_size = ceil_div(rows, shares);
  const Buffer<uint32_t> cursors(context.memory, shares * tokens);
  const auto for_rows = [&](const auto& use) {
    context.for_ranges(rows, share_size, [&](size_t begin, size_t end) {
      Reader reader(*this);
      Pacer pacer([&] { context.check(); });
      for (uint32_t row = begin; row < end; ++row) {
        const std::span<const uint32_t> own = reader.read(row, true);
        pacer.spend(2 * own.size());
        use(row, own, &cursors[begin / share_size * tokens]);
      }
    });
  };

  for_rows([](uint32_t /*row*/, std::span<const uint32_t> own, uint32_t* counts) {
    for (const uint32_t token : own) ++counts[token];
  });
  context.for_ranges(tokens, kGrain, [&](size_t begin, size_t end) {
    for (size_t token = begin; token < end; ++token) {
      uint32_t having = 0;
      for (size_t i = 0; i < shares; ++i)
        having += std::exchange(cursors[i * tokens + token], having);
      if (having == 0) continue;
      const double rarity = logarithm(share(1 + rows, 1 + std::min<size_t>(having, rows))) + 1;
      masses_[token] = static_cast<float>(rarity * rarity);
      starts_[token + 1] = having > 1 && having <= kListedRowsRead ? having : 0;
    }
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  lists_ = {context.memory, starts_.back()};
  for_rows([&](uint32_t row, std::span<const uint32_t> own, uint32_t* filled) {
    float mass = 0;
    for (const uint32_t token : own) {
      if (has_list(token)) lists_[starts_[token] + filled[token]++] = row;
      if (is_trigram(token)) mass += masses_[token];
    }
    inverse_norms_[row] = mass > 0 ? 1 / std::sqrt(mass) : 0;
  });
}

Buffer<Neighbour> NeighbourIndex::find(std::span<const uint32_t> rows, size_t count) const {
  Buffer<Neighbour> found(context_.memory, rows.size() * count);
  std::atomic<size_t> next = 0;
  context_.for_each(std::min<size_t>({context_.threads(), 16, ceil_div(rows.size(), 64)}),
                    [&](size_t /*task*/) {
                      Search search(*this);
                      for (size_t i = 0; (i = next++) < rows.size();) {
                        if (i % 8 == 0) context_.check();
                        search.find(rows[i], found.subspan(i * count, count));
                      }
                    });
  return found;
}

}  // namespace pgk::linkage
