#include "linkage/learning/learn.h"

#include "linkage/constants.h"
#include "linkage/learning/final_model.h"
#include "linkage/learning/households.h"
#include "linkage/learning/neighbours.h"
#include "linkage/learning/placeholders.h"
#include "linkage/learning/selection.h"
#include "linkage/learning/thrift.h"

namespace pgk::linkage {
namespace {

class Learner {
 public:
  Learner(Context& context, const Table& texts, const Table& values,
          std::span<const FieldOptions> options, const Advance& advance)
      : context_(context), texts_(texts), values_(values), options_(options), advance_(advance) {
    for (uint32_t field = 0; field < values.field_count; ++field) {
      fields_.push_back(field);
      if (!options.empty() && options[field].identifies != 0) given_identity_.push_back(field);
    }
  }

  // It starts again without a field that it leaves out, which so has no effect on what is learnt.
  Lesson run() {
    for (bool has_chosen = false;;) {
      population_.reset();
      population_ = std::make_unique<Population>(context_, texts_, values_, fields_);
      if (population_->is_too_small())
        return {Model::of_equality(values_.field_count, values_.size()), {{Finding::kTooFewRows}}};
      if (leave_out(make_profiles())) continue;
      suspect_placeholders(context_, *population_, profiles_);
      if (profiles_.size() == 1 && !population_->are_two_tables()) {
        findings_.push_back({Finding::kOneField});
        return finish(model_of_one_field(values_.field_count, profiles_.front()));
      }
      advance_(0.1);
      const TrainingPairs pairs(context_, *population_, profiles_);
      advance_(0.3);
      if (!std::exchange(has_chosen, true) && leave_out(choose_fields(pairs))) continue;
      if (std::optional<Model> model = learn_from(pairs)) return finish(std::move(*model));
      leave_out(std::exchange(reprieved_, {}));
    }
  }

 private:
  // Returns those that have nothing to tell.
  std::vector<Finding> make_profiles() {
    std::vector<Finding> empty;
    profiles_.clear();
    for (const uint32_t field : fields_) {
      std::optional<Measure> fixed;
      if (!options_.empty() && options_[field].measure != kNone)
        fixed = static_cast<Measure>(options_[field].measure);
      const size_t distinct =
          profiles_.emplace_back(context_, *population_, texts_, field, fixed).distinct_values;
      if (distinct < 2)
        empty.push_back({distinct == 0 ? Finding::kEmptyField : Finding::kConstantField, field});
    }
    return empty;
  }

  bool leave_out(std::span<const Finding> needless) {
    for (const Finding& finding : needless) {
      std::erase(fields_, finding.field);
      findings_.push_back(finding);
    }
    return !needless.empty();
  }

  // Returns those to leave out. If duplicates are rare, the nearest rows live together, and never
  // agree in the very fields that tell them apart: those stay until households have been sought.
  std::vector<Finding> choose_fields(const TrainingPairs& pairs) {
    std::vector<Finding> needless;
    for (const Finding& finding :
         find_needless_fields(context_, *population_, profiles_, pairs, given_identity_)) {
      const Profile& profile = *std::ranges::find(profiles_, finding.field, &Profile::field);
      const bool may_identify = finding.kind == Finding::kUselessField && given_identity_.empty() &&
                                (profile.may_name_people() || profile.holds_births);
      (may_identify ? reprieved_ : needless).push_back(finding);
    }
    while (profiles_.size() - needless.size() > kMostFields) {
      needless.push_back(reprieved_.back());
      reprieved_.pop_back();
    }
    return needless;
  }

  // Nothing, if the reprieved fields must go after all.
  std::optional<Model> learn_from(const TrainingPairs& pairs) {
    std::vector<uint32_t> identity;
    for (uint32_t i = 0; i < fields_.size(); ++i) {
      if (std::ranges::count(given_identity_, fields_[i]) > 0) identity.push_back(i);
      profiles_[i].seems_useless = std::ranges::count(reprieved_, fields_[i], &Finding::field) > 0;
    }
    Evidence evidence(context_, *population_, profiles_, pairs.all);
    advance_(0.2);
    const auto fit_again = [&] {
      return fit_model(context_, *population_, evidence, pairs.near, identity);
    };
    Fit fit = fit_again();
    const Buffer<uint32_t> matches = parallel_select(
        context_, pairs.near, kGrain, [&](size_t pair) { return fit.weights[pair] > 0; },
        [](uint32_t pair) { return pair; });
    const bool has_cleared = clear_real_values(*population_, evidence, matches, profiles_);
    if (has_cleared) evidence.weigh_values(context_);
    const bool has_households =
        identity.empty() && !(identity = find_identity(evidence, matches)).empty();
    if (!has_households && !reprieved_.empty()) return std::nullopt;
    if (has_cleared || has_households) fit = fit_again();

    PlainSum sum = flatten(context_, evidence, fit);
    withhold_idle_credit(context_, evidence, fit, sum);
    Model model = final_model(values_.field_count, profiles_, fit, sum, identity);
    report(model, fit, has_households);
    return model;
  }

  void report(const Model& model, const Fit& fit, bool has_households) {
    const bool has_matches =
        std::ranges::any_of(fit.weights, [](float weight) { return weight > 0; });
    if (!has_matches) findings_.push_back({Finding::kNoMatches});
    if (has_matches && !fit.has_converged) findings_.push_back({Finding::kNotConverged});
    for (const Profile& profile : profiles_) {
      const Field& field = model.fields[profile.field];
      const std::span<const Level> levels = model.levels_of(field);
      if (has_households && field.identifies())
        findings_.push_back({Finding::kIdentity, profile.field});
      if (has_matches && !field.identifies() &&
          levels.back().weight - levels.front().weight < kSpreadOfAUselessField)
        findings_.push_back({Finding::kUselessField, profile.field});
    }
  }

  Lesson finish(Model model) {
    model.header.rows = values_.size();
    for (const Profile& profile : profiles_) {
      for (const CommonValue& value : profile.common) {
        if (value.is_placeholder)
          findings_.push_back(
              {Finding::kPlaceholder, profile.field, population_->position(value.first_row)});
      }
    }
    return {std::move(model), std::move(findings_)};
  }

  Context& context_;
  const Table& texts_;
  const Table& values_;
  const std::span<const FieldOptions> options_;
  const Advance& advance_;
  std::vector<uint32_t> fields_;  // those that are still in use
  std::vector<uint32_t> given_identity_;
  std::vector<Finding> reprieved_;
  std::unique_ptr<Population> population_;
  std::vector<Profile> profiles_;
  std::vector<Finding> findings_;
};

}  // namespace

Lesson learn(Context& context, const Table& texts, const Table& values,
             std::span<const FieldOptions> options, const Advance& advance) {
  return Learner(context, texts, values, options, advance).run();
}

size_t bytes_to_learn(size_t rows, size_t fields, size_t letters) {
  if (rows < kFewestRows) return 0;
  const size_t pairs = TrainingPairs::most_for(rows);
  const size_t used = std::min(fields, kMostFields);
  const size_t compared_letters = letters / rows * std::min(rows, pairs);
  return rows * 96 + pairs * 3 * sizeof(TrainingPair) +
         std::max(NeighbourIndex::bytes(rows, fields, letters, SIZE_MAX),
                  pairs * (48 + 10 * used) + 16 * compared_letters) +
         4 * kMiB;
}

double seconds_to_learn(size_t rows, size_t fields, size_t letters) {
  if (rows < kFewestRows) return 0;
  return 100e-9 * static_cast<double>(rows * fields) + 20e-9 * static_cast<double>(letters) +
         4e-6 * static_cast<double>(TrainingPairs::most_for(rows));
}

}  // namespace pgk::linkage
