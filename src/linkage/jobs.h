// The jobs of linkage. Each writes some arrays, which ArrayReader reads.
#pragma once

#include "linkage/clusters.h"
#include "linkage/entities.h"
#include "linkage/learning/learn.h"
#include "linkage/result.h"
#include "runtime/gpu.h"

namespace pgk::linkage {

// Writes its findings, and then the model.
struct LearnJob {
  Table rows;
  std::span<const FieldOptions> options;

  void serialize(auto&& visit) { visit(rows, options); }
  void validate() const;
  Estimate estimate() const;
  void run(auto& device, Sink& sink) const { run_on(context_of(device), sink); }

 private:
  void run_on(Context& context, Sink& sink) const;
};

// Writes its findings, and then what find_entities gives.
struct EntitiesJob {
  Question question;
  Rubric rubric = {};  // with no fields, one is learnt

  void serialize(auto&& visit) { visit(question, rubric); }
  void validate() const;
  Estimate estimate() const;
  void run(auto& device, Sink& sink) const {
    run_on(context_of(device), sink, [&](const Rubric& used, const search::TiledTargets& targets) {
      return used.comparison().scanner(device, targets);
    });
  }

 private:
  using MakeScanner =
      std::function<std::unique_ptr<search::Scanner>(const Rubric&, const search::TiledTargets&)>;

  void run_on(Context& context, Sink& sink, const MakeScanner& make_scanner) const;
};

// Writes the least node of each node's cluster. A pair counts once, with its highest probability.
struct AverageLinkJob {
  std::span<const Link> links;
  uint32_t node_count = 0;

  void serialize(auto&& visit) { visit(links, node_count); }
  void validate() const;
  Estimate estimate() const;
  void run(auto& device, Sink& sink) const { run_on(context_of(device), sink); }

 private:
  void run_on(Context& context, Sink& sink) const;
};

// The least that a LearnJob or an EntitiesJob needs for so many rows.
size_t least_bytes(size_t rows, size_t fields, size_t letters, bool learns, bool searches);

}  // namespace pgk::linkage
