// The scan on the CPU: by pieces where few edits are allowed and a trial favours them, else by
// tiles.
#include "measures/edit/measure.h"
#include "measures/edit/pieces/finder.h"
#include "measures/edit/pieces/trial.h"
#include "search/cpu/batches.h"

namespace pgk::edit {
namespace {

using search::Scan;

class PieceScanner : public search::Scanner {
 public:
  PieceScanner(Context& context, const Measure& measure, const search::TiledTargets& targets)
      : context_(context), measure_(measure), targets_(targets) {}

  void warm_up(size_t queries) override { tiles().warm_up(queries); }

  void scan(const Scan& scan) override {
    if (!goes_by_pieces(scan)) return tiles().scan(scan);
    // The ranges of the queries that are left to the tiles.
    const Buffer<Range> left(context_.memory, scan.part.end);
    const size_t count = scan_by_pieces(scan, left);
    if (count == 0) return;
    Scan rest = scan;
    rest.ranges = left;
    rest.advance = [&](double step) { scan.advance(step * share(count, scan.part.size())); };
    tiles().scan(rest);
  }

  uint64_t pairs_scored() const override {
    return pairs_scored_ + (tiles_ ? tiles_->pairs_scored() : 0);
  }

 private:
  struct Task {
    Range queries;  // those still to do
    search::Pairs found;

    bool is_done() const { return queries.empty(); }
  };

  search::Scanner& tiles() {
    if (!tiles_) tiles_ = measure_.search::Measure::cpu_scanner(context_, targets_);
    return *tiles_;
  }

  // The scan's lowest cutoff, unless it is plainly for the tiles.
  std::optional<double> cutoff_to_try(const Scan& scan) const {
    double cutoff = search::kSatisfied;
    size_t queries = 0;
    size_t pairs = 0;
    size_t symbols = 0;
    for (uint32_t query = scan.part.begin; query < scan.part.end; ++query) {
      if (!takes_part(scan, query)) continue;
      cutoff = std::min(cutoff, scan.cutoffs[query]);
      ++queries;
      pairs += scan.ranges[query].size();
      symbols += scan.queries.texts[query].length;
    }
    const double fewest = std::max(kFewestPairs, kFewestPairsEach * static_cast<double>(queries));
    if (tile_cost_factor * static_cast<double>(pairs) < fewest ||
        measure_.formula.most_edits(cutoff, static_cast<int>(symbols / queries)) >
            kMostEditsByPieces)
      return std::nullopt;
    return cutoff;
  }

  bool goes_by_pieces(const Scan& scan) {
    const std::optional<double> cutoff = cutoff_to_try(scan);
    if (!cutoff) return false;
    // An index serves higher cutoffs too.
    if (!trial_ || *cutoff < cuts_->cutoff() || (*cutoff > cuts_->cutoff() && !index_)) {
      index_.reset();
      trial_.reset();
      cuts_.reset();
      forgone_ = 0;
      cuts_ = std::make_unique<Cuts>(context_, measure_.formula, targets_.texts(), *cutoff);
      trial_ = std::make_unique<Trial>(measure_.formula, *cuts_, targets_);
    }
    const double saving = trial_->saving(context_, scan);
    return saving > 0 && (index_ || make_index(scan, saving));
  }

  // Once it would have paid for itself, by the scans so far and the queries that follow this one's.
  bool make_index(const Scan& scan, double saving) {
    const size_t keys = cuts_->key_count();
    const double to_come = saving * share(scan.queries.size() - scan.part.end, scan.part.size());
    forgone_ += saving;
    if (forgone_ + to_come < kKeyCost * static_cast<double>(keys) || keys >= kNone) return false;
    const size_t bytes =
        PieceIndex::bytes(keys) + scan.queries.size() * sizeof(Range) + scan.pair_bytes();
    if (!context_.memory.has_room(bytes)) return false;
    index_ = std::make_unique<PieceIndex>(context_, *cuts_, targets_.texts());
    return true;
  }

  // Returns how many queries it has left to the tiles.
  size_t scan_by_pieces(const Scan& scan, std::span<Range> left) {
    const size_t size =
        std::min(ceil_div(scan.part.size(), search::kCpuTasksPerThread * context_.threads()),
                 kMostTaskQueries);
    std::vector<Task> open;
    for (size_t first = scan.part.begin; first < scan.part.end; first += size)
      open.push_back({Range::of(first, first + size) & scan.part, search::Pairs(&context_.memory)});

    // Each thread may add that many to a full batch anyway.
    const size_t batch = std::max(scan.batch_pairs(), kMostCandidates);
    std::atomic<size_t> left_count = 0;
    search::run_in_batches(
        context_, std::move(open), batch,
        [&](Task& task, search::Waiting& waiting) {
          left_count += resume(scan, task, batch, waiting, left);
        },
        scan.consume);
    return left_count;
  }

  size_t resume(const Scan& scan, Task& shared, size_t batch, search::Waiting& waiting,
                std::span<Range> left) {
    // So that threads seldom write to one cache line.
    constexpr size_t kPairsPerReport = 256;
    Task task = std::move(shared);
    Finder finder(context_, measure_.formula, targets_, *cuts_, *index_, scan);
    size_t reported = 0;
    size_t done = 0;
    size_t left_count = 0;
    while (!task.queries.empty() && waiting < batch) {
      const uint32_t query = task.queries.begin++;
      if (!takes_part(scan, query)) {
        done += scan.lengths.contains(scan.queries.texts[query].length) ? 1 : 0;
      } else if (const auto pairs = finder.find(query)) {
        ++done;
        task.found.insert(task.found.end(), pairs->begin(), pairs->end());
        if (task.found.size() >= reported + kPairsPerReport)
          waiting += task.found.size() - std::exchange(reported, task.found.size());
      } else {
        ++left_count;
        left[query] = scan.ranges[query];
      }
    }
    waiting += task.found.size() - reported;
    pairs_scored_ += finder.pairs_scored;
    scan.advance(share(done, scan.part.size()));
    shared = std::move(task);
    return left_count;
  }

  Context& context_;
  const Measure measure_;
  const search::TiledTargets& targets_;
  std::unique_ptr<search::Scanner> tiles_;
  std::unique_ptr<Cuts> cuts_;
  std::unique_ptr<Trial> trial_;
  std::unique_ptr<PieceIndex> index_;
  double forgone_ = 0;  // nanoseconds that an index would have saved
  std::atomic<uint64_t> pairs_scored_ = 0;
};

}  // namespace

std::unique_ptr<search::Scanner> Measure::cpu_scanner(Context& context,
                                                      const search::TiledTargets& targets) const {
  return std::make_unique<PieceScanner>(context, *this, targets);
}

}  // namespace pgk::edit
