#include "linkage/entities.h"

#include "linkage/clusters.h"
#include "linkage/constants.h"
#include "linkage/row_scorer.h"
#include "linkage/weights.h"
#include "runtime/first_table.h"
#include "runtime/flat_map.h"

namespace pgk::linkage {
namespace {

using search::Pair;

// As a claim and as a group, beside the sources.
constexpr uint32_t kKnown = kNone - 1;

// Rows of one node for which one row stands in.
struct Share {
  uint32_t stand_in;
  bool is_known;
  uint32_t node;
  uint32_t rows = 1;
};

class Resolver {
 public:
  Resolver(Context& context, const Question& question, const Rubric& rubric, OwnedColumn records)
      : context_(context),
        question_(question),
        rubric_(rubric),
        records_(std::move(records)),
        count_(question.rows.size()),
        sources_(number_sources()) {}

  Buffer<uint32_t> run(const search::MakeScanner& make_scanner, const Advance& advance) {
    const Buffer<uint32_t> groups =
        parallel_map(context_, has_claims() ? count_ : 0,
                     [&](size_t row) { return question_.is_known(row) ? kKnown : source_of(row); });
    matches_ = find_matches(context_,
                            {rubric_,
                             {records_.view(), {}, static_cast<uint32_t>(rubric_.record_width())},
                             question_.order,
                             groups,
                             least_weight_for(question_.least_probability),
                             make_scanner,
                             advance});
    make_nodes();
    const Buffer<uint32_t> claims = make_claims();
    make_shares();
    Buffer<Link> links = make_links();
    records_ = {};
    matches_ = {};
    return leaders_of(
        find_clusters(context_, {nodes_, claims, question_.least_probability}, std::move(links)));
  }

 private:
  Buffer<uint32_t> number_sources() const {
    const Column& sources = question_.rows.sources;
    return std::move(KeyIndex(context_, ByteKeys{sources}, sources.size(),
                              grain_for(sources.size(), sources.bytes.size()))
                         .firsts);
  }
  uint32_t source_of(size_t row) const {
    return question_.rows.has_source(row) ? sources_[row] : kNone;
  }
  bool has_claims() const { return !sources_.empty() || !question_.known.empty(); }

  // A known entity is a node, and so are equal new rows. If a source has several of those, its nth
  // goes with the other sources' nth, in a layer of their own.
  void make_nodes() {
    using Numbers = FlatMap<uint64_t, uint32_t>;
    Numbers layers(&context_.memory);  // by stand-in and source
    Numbers later_layers(&context_.memory);
    // Each holds one more than a node.
    const Buffer<uint32_t> first_layers(context_.memory, count_);
    const Buffer<uint32_t> known(context_.memory, question_.known.size());
    node_of_ = {context_.memory, count_};
    context_.for_ranges_in_order(count_, kGrain, [&](size_t begin, size_t end) {
      for (const uint32_t row : question_.order.subspan(begin, end - begin)) {
        const uint64_t stand_in = matches_.stand_ins[row];
        uint32_t alone = 0;
        uint32_t* node = &alone;
        if (question_.is_known(row)) {
          node = &known[question_.known[row]];
        } else if (stand_in != kNone) {
          const uint32_t layer =
              source_of(row) == kNone ? 0 : layers[stand_in << 32 | source_of(row)]++;
          node = layer == 0 ? &first_layers[stand_in] : &later_layers[stand_in << 32 | layer];
        }
        if (*node == 0) {
          nodes_.push_back({0});
          first_rows_.push_back(row);
          *node = nodes_.size();
        }
        node_of_[row] = *node - 1;
        // A row that could match nothing does not count against a match.
        nodes_[*node - 1].size += stand_in == kNone ? 0 : 1;
      }
    });
  }

  Buffer<uint32_t> make_claims() {
    const auto claim_of = [&](size_t i) {
      return i % 2 == 0 ? source_of(i / 2) : question_.is_known(i / 2) ? kKnown : kNone;
    };
    Buffer<uint64_t> all = parallel_select(
        context_, has_claims() ? 2 * count_ : 0, kGrain,
        [&](size_t i) { return claim_of(i) != kNone; },
        [&](size_t i) { return uint64_t{node_of_[i / 2]} << 32 | claim_of(i); });
    parallel_sort(context_, all, std::less());
    return parallel_map(context_, all.size(), [&](size_t i) {
      Range& own = nodes_[all[i] >> 32].claims;
      if (i == 0 || all[i - 1] >> 32 != all[i] >> 32) own.begin = i;
      if (i + 1 == all.size() || all[i + 1] >> 32 != all[i] >> 32) own.end = i + 1;
      return static_cast<uint32_t>(all[i]);
    });
  }

  // A stand-in's last layers come first, since they have room for the most sources.
  void make_shares() {
    const auto key_of = [](const Share& share) {
      return (uint64_t{share.stand_in} << 1 | (share.is_known ? 1 : 0)) << 32 |
             (share.is_known ? share.node : ~share.node);
    };
    Buffer<Share> rows = parallel_select(
        context_, count_, kGrain, [&](size_t row) { return matches_.stand_ins[row] != kNone; },
        [&](size_t row) {
          return Share{matches_.stand_ins[row], question_.is_known(row), node_of_[row]};
        });
    parallel_sort(context_, rows,
                  [&](const Share& a, const Share& b) { return key_of(a) < key_of(b); });
    shares_of_ = {context_.memory, 2 * count_};
    context_.for_ranges_in_order(rows.size(), kGrain, [&](size_t begin, size_t end) {
      for (const Share& row : rows.subspan(begin, end - begin)) {
        if (!shares_.empty() && key_of(shares_.back()) == key_of(row)) {
          ++shares_.back().rows;
          continue;
        }
        Range& own = shares_of_[key_of(row) >> 32];
        own = Range::of(own.empty() ? shares_.size() : own.begin, shares_.size() + 1);
        shares_.push_back(row);
      }
    });
  }

  // Calls use(share, share) for those of two stand-ins that may join. Where both have many, each
  // gets only some of the other's: that is choice enough among equals.
  template <class Use>
  void for_shares(const Pair& pair, const Use& use) const {
    const auto in_band = [&](Range a, Range b, bool is_b_known = false) {
      const uint32_t count = std::min(a.size(), b.size() + kChoiceAmongEquals);
      for (uint32_t i = 0; i < count; ++i) {
        // Ties go to the lesser nodes, which leaves none over only if both sides run one way.
        const Share& own = shares_[a.begin + (is_b_known ? count - 1 - i : i)];
        for (uint32_t j = i - std::min(i, kChoiceAmongEquals);
             j < std::min(b.size(), i + kChoiceAmongEquals + 1); ++j)
          use(own, shares_[b.begin + j]);
      }
    };
    const Range* const a = &shares_of_[2 * size_t{pair.query}];
    const Range* const b = &shares_of_[2 * size_t{pair.target}];
    in_band(a[0], b[1], true);
    if (pair.query == pair.target) return;
    in_band(a[0], b[0]);
    in_band(b[0], a[1], true);
  }

  // Where rows compete for a partner, the closer texts win among pairs of one weight.
  Link link_of(const Pair& pair, std::optional<measures::PairScorer>& scorer, Pacer& pacer) const {
    if (!has_claims()) return {0, 0, probability_of(pair.score)};
    if (!scorer) scorer.emplace(utf8_encoding(), pacer);
    double similarities = 0;
    const double weight = weight_of_records(
        rubric_.rules, records_.view(), pair.query, pair.target,
        [&](const measures::Formula& formula, Bytes a, Bytes b) {
          const double similarity = pair.query == pair.target ? 1 : scorer->score(formula, a, b);
          similarities += similarity;
          return similarity;
        });
    return {0, 0, probability_of(weight),
            static_cast<float>(weight + kWeightUnit * similarities /
                                            static_cast<double>(rubric_.record_width()))};
  }

  // Of the matches, and then of each row with its known equals.
  Buffer<Link> make_links() const {
    constexpr size_t kTaskPairs = 4096;
    const std::span<const Pair> pairs = matches_.pairs;
    const auto pair_at = [&](size_t i) {
      const auto row = static_cast<uint32_t>(i - pairs.size());
      return i < pairs.size() ? pairs[i] : Pair{row, row, 0};
    };
    const size_t count = pairs.size() + question_.known.size();
    std::vector<size_t> starts(ceil_div(count, kTaskPairs) + 1);
    context_.for_ranges(count, kTaskPairs, [&](size_t begin, size_t end) {
      size_t links = 0;
      for (size_t i = begin; i < end; ++i)
        for_shares(pair_at(i), [&](const Share&, const Share&) { ++links; });
      starts[begin / kTaskPairs + 1] = links;
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    require_room_for_pairs(context_.memory, cluster_bytes(nodes_.size(), starts.back()));

    Buffer<Link> links(context_.memory, starts.back());
    context_.for_ranges(count, kTaskPairs, [&](size_t begin, size_t end) {
      Pacer pacer([&] { context_.check(); });
      std::optional<measures::PairScorer> scorer;
      Link* next = links.data() + starts[begin / kTaskPairs];
      for (size_t i = begin; i < end; ++i) {
        std::optional<Link> each;
        for_shares(pair_at(i), [&](const Share& a, const Share& b) {
          pacer.spend(1);
          if (!each) each = link_of(pair_at(i), scorer, pacer);
          // A copy of a known row goes where that is, whatever else its entity holds.
          const double rows = i < pairs.size() ? b.rows : nodes_[b.node].size;
          *next++ = {a.node, b.node, each->probability * (a.rows * rows), each->merit};
        });
      }
    });
    return links;
  }

  Buffer<uint32_t> leaders_of(std::span<const uint32_t> clusters) {
    context_.for_ranges_in_order(question_.known.empty() ? 0 : nodes_.size(), kGrain,
                                 [&](size_t begin, size_t end) {
                                   for (size_t node = begin; node < end; ++node) {
                                     if (question_.is_known(first_rows_[node]))
                                       first_rows_[clusters[node]] = first_rows_[node];
                                   }
                                 });
    return parallel_map(context_, count_,
                        [&](size_t row) { return first_rows_[clusters[node_of_[row]]]; });
  }

  Context& context_;
  const Question& question_;
  const Rubric& rubric_;
  OwnedColumn records_;
  const size_t count_;
  const Buffer<uint32_t> sources_;
  Matches matches_;
  std::pmr::vector<Node> nodes_{&context_.memory};
  std::pmr::vector<uint32_t> first_rows_{&context_.memory};  // of each node
  Buffer<uint32_t> node_of_;
  std::pmr::vector<Share> shares_{&context_.memory};
  Buffer<Range> shares_of_;  // for each stand-in: those of new rows, and those of known ones
};

}  // namespace

void Question::validate() const {
  rows.validate();
  const size_t count = rows.size();
  require(order.size() == count && (known.empty() || known.size() == count) &&
              std::ranges::all_of(
                  known, [&](uint32_t entity) { return entity < count || entity == kNone; }) &&
              least_probability >= 0 && least_probability <= 1,
          "bad entities");
  std::vector<bool> is_listed(count);
  for (const uint32_t row : order) {
    require(row < count && !is_listed[row], "bad order");
    is_listed[row] = true;
  }
}

Buffer<uint32_t> find_entities(Context& context, const Question& question, const Rubric& rubric,
                               OwnedColumn records, const search::MakeScanner& make_scanner,
                               const Advance& advance) {
  return Resolver(context, question, rubric, std::move(records)).run(make_scanner, advance);
}

}  // namespace pgk::linkage
