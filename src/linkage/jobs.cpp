#include "linkage/jobs.h"

#include "linkage/constants.h"
#include "measures/record/lists/values.h"

namespace pgk::linkage {
namespace {

static_assert(kMostFields <= search::kFilteredFields);

// Of a job's progress.
constexpr double kFolding = 0.03;
constexpr double kLearning = 0.25;
constexpr double kSearching = 0.65;

// Gives some work a share of the progress.
class Stage {
 public:
  Stage(Context& context, double start, double size)
      : context_(context), start_(start), size_(size) {
    context.advance_to(start);
  }

  const Advance advance = [this](double step) {
    context_.advance_to(start_ + size_ * std::min(done_ += step, 1.0));
  };

 private:
  Context& context_;
  const double start_;
  const double size_;
  std::atomic<double> done_ = 0;
};

Table with_texts(const Table& rows, const OwnedColumn& texts) {
  return {texts.view(), rows.sources, rows.field_count};
}

// Marks make a record about twice as long as its values.
size_t record_bytes(size_t rows, size_t fields, size_t letters) {
  return 2 * letters + rows * std::min(fields, kMostFields);
}

}  // namespace

size_t least_bytes(size_t rows, size_t fields, size_t letters, bool learns, bool searches) {
  // The rest of a long value becomes a hash.
  letters = std::min(letters, rows * fields * (Folder::kComparedBytes + 32));
  const size_t values = 2 * letters + rows * fields * sizeof(Slice);
  const size_t learning = values + (learns ? bytes_to_learn(rows, fields, letters) : 0);
  if (!searches) return learning + kMiB;
  const size_t width = std::min(fields, kMostFields) + 1;
  const size_t bytes = record_bytes(rows, fields, letters);
  const size_t lists =
      rows * width * record::lists::ListedValues::kBytesPerRecord + 2 * letters * sizeof(Symbol);
  const size_t pairs = std::min(rows * rows, kSparePairs + rows) * 256;
  return std::max(learning,
                  bytes + rows * width * sizeof(Slice) +
                      std::max(values, prepared_bytes(rows, width, bytes) + lists + pairs)) +
         kMiB;
}

void LearnJob::validate() const {
  rows.validate();
  require((options.empty() || options.size() == rows.field_count) &&
              std::ranges::all_of(options,
                                  [](const FieldOptions& field) {
                                    return field.measure == kNone ||
                                           field.measure < kMeasures.size();
                                  }),
          "bad options");
}

Estimate LearnJob::estimate() const {
  const size_t letters = rows.texts.bytes.size();
  const size_t bytes = least_bytes(rows.size(), rows.field_count, letters, true, false);
  const double seconds = 3e-9 * static_cast<double>(letters) +
                         seconds_to_learn(rows.size(), rows.field_count, letters);
  return {.cpu_seconds = seconds,
          .gpu_host_seconds = seconds,
          .memory = {bytes, bytes},
          .result_bytes = std::min(letters + 16 * kKiB, kRowResultBytes)};
}

void LearnJob::run_on(Context& context, Sink& sink) const {
  const OwnedColumn values = values_of(context, rows);
  const auto [model, findings] =
      learn(context, rows, with_texts(rows, values), options, Stage(context, 0.1, 0.9).advance);
  write_array<Finding>(sink, findings);
  write_model(sink, model);
}

void EntitiesJob::validate() const {
  question.validate();
  if (rubric.fields.empty()) return;
  rubric.validate();
  require(rubric.fields.size() == question.rows.field_count, "wrong number of fields");
}

Estimate EntitiesJob::estimate() const {
  // Seconds on one core: for a pair and a field if all are scored, and else for a pair by lists.
  constexpr double kToScore = 15e-9;
  constexpr double kToList = 0.3e-9;
  constexpr double kScoredPairs = 4e6;
  constexpr double kGpuSpeedup = 100;
  const size_t rows = question.rows.size();
  const size_t fields = question.rows.field_count;
  const size_t letters = question.rows.texts.bytes.size();
  const bool learns = rubric.fields.empty();
  const auto known =
      static_cast<double>(question.known.size() - std::ranges::count(question.known, kNone));
  const double pairs = (static_cast<double>(rows * rows) - known * known) / 2;
  const double searching = std::min(pairs, kScoredPairs) * kToScore *
                               static_cast<double>(std::min(fields, kMostFields)) +
                           pairs * kToList;
  const double rest = 10e-6 + 20e-9 * static_cast<double>(letters) +
                      (learns ? seconds_to_learn(rows, fields, letters) : 0);
  const size_t least = least_bytes(rows, fields, letters, learns, true);
  const size_t on_gpu =
      prepared_bytes(rows, std::min(fields, kMostFields) + 1, record_bytes(rows, fields, letters));
  return {.cpu_seconds = searching + rest,
          .gpu_seconds = 40 * kGpuCallSeconds + searching / kGpuSpeedup,
          .gpu_host_seconds = rest,
          .memory = {least, least},
          .gpu_memory = {4 * search::kLeastGpuSearchBytes + rows,
                         6 * on_gpu + 2 * search::kAmpleGpuSearchBytes},
          .result_bytes = row_result_bytes(static_cast<double>(rows + 64), sizeof(uint32_t))};
}

void EntitiesJob::run_on(Context& context, Sink& sink, const MakeScanner& make_scanner) const {
  OwnedColumn values = values_of(context, question.rows);
  const Table table = with_texts(question.rows, values);
  Lesson lesson;
  std::optional<OwnedRubric> learnt;
  if (rubric.fields.empty()) {
    lesson = learn(context, question.rows, table, {}, Stage(context, kFolding, kLearning).advance);
    learnt.emplace(lesson.model);
  }
  const Rubric& used = learnt ? **learnt : rubric;
  OwnedColumn records = records_of(context, used, table);
  values = {};
  const Buffer<uint32_t> leaders = find_entities(
      context, question, used, std::move(records),
      [&](const search::TiledTargets& targets) { return make_scanner(used, targets); },
      Stage(context, kFolding + kLearning, kSearching).advance);
  write_array<Finding>(sink, lesson.findings);
  write_array<uint32_t>(sink, leaders);
}

void AverageLinkJob::validate() const {
  require(links.size() <= kMaxEntries &&
              std::ranges::all_of(links,
                                  [&](const Link& link) {
                                    return link.a < link.b && link.b < node_count &&
                                           link.probability >= kEvenOdds && link.probability <= 1 &&
                                           link.merit == 0;
                                  }),
          "bad links");
}

Estimate AverageLinkJob::estimate() const {
  const size_t bytes = cluster_bytes(node_count, links.size()) + node_count * sizeof(Node) +
                       links.size() * 64 + kMiB;
  const double seconds = 1e-6 * static_cast<double>(links.size());
  return {.cpu_seconds = seconds,
          .gpu_host_seconds = seconds,
          .memory = {bytes, bytes},
          .result_bytes = row_result_bytes(node_count + 2, sizeof(uint32_t))};
}

void AverageLinkJob::run_on(Context& context, Sink& sink) const {
  Buffer<Link> all = parallel_map(context, links.size(), [&](size_t i) { return links[i]; });
  parallel_sort(context, all, [](const Link& x, const Link& y) {
    return std::tie(x.a, x.b, y.probability) < std::tie(y.a, y.b, x.probability);
  });
  all = parallel_select(
      context, all.size(), kGrain,
      [&](size_t i) { return i == 0 || all[i].a != all[i - 1].a || all[i].b != all[i - 1].b; },
      [&](size_t i) { return all[i]; });
  const Buffer<Node> nodes =
      parallel_map(context, node_count, [](size_t /*node*/) { return Node(); });
  write_array<uint32_t>(sink, find_clusters(context, {nodes}, std::move(all)));
}

}  // namespace pgk::linkage
