// Pages of every version stay readable, and damaged ones are refused or harmless.
// INDEX_DAMAGES=1000000 makes a longer run, which is best done under ASan.
#include <filesystem>
#include <fstream>

#include "index_samples.h"

namespace pgk::test {
namespace {

using index::Kind;

class IndexFormat : public testing::TestWithParam<Kind> {};

PagesInMemory stored_pages(uint32_t version, Kind kind) {
  constexpr size_t kBlockBytes = 8192;
  constexpr size_t kEndAt = 12;
  constexpr size_t kOwnerAt = 32;
  std::ifstream file(std::filesystem::path(__FILE__).parent_path() / "../index" /
                         ("version_" + std::to_string(version)) /
                         (kind == Kind::kTrigrams ? "trigrams.index" : "characters.index"),
                     std::ios::binary);
  PagesInMemory pages(version == index::kVersionWithTenants);
  for (std::array<char, kBlockBytes> block{}; file.read(block.data(), block.size());) {
    uint16_t end = 0;
    index::Owner owner = 0;
    std::memcpy(&end, &block[kEndAt], sizeof(end));
    std::memcpy(&owner, &block[kOwnerAt], sizeof(owner));
    pages.add(owner,
              index::raw(std::span(block).first(end).subspan(kBlockBytes - index::kPageBytes)));
  }
  return pages;
}

// The same check as on a server, but it also runs where there is none, as under emulation.
TEST_P(IndexFormat, EveryVersionVerifies) {
  std::array<uint8_t, kByteValues> utf8{};
  for (size_t byte = 0; byte < utf8.size(); ++byte)
    utf8[byte] = std::clamp(std::countl_one(static_cast<uint8_t>(byte)), 1, 4);
  index::Features features(GetParam(), {utf8});
  for (uint32_t version = 1; version <= index::kVersionWithTenants; ++version) {
    PagesInMemory pages = stored_pages(version, GetParam());
    EXPECT_EQ(index::read_meta(pages, GetParam()).version, version);
    size_t rows = 0;
    index::verify(pages, features,
                  [&](const index::Posting& /*posting*/, index::Owner /*owner*/) { ++rows; });
    EXPECT_GT(rows, 500);
    EXPECT_EQ(rows, index::Contents(pages, GetParam()).live_rows());
  }
}

// Most damage goes where the numbers are: near a page's start.
void damage(std::vector<uint8_t>& bytes, std::mt19937& random) {
  if (bytes.empty()) return;
  const size_t at = random() % std::min<size_t>(bytes.size(), 16 << random() % 10);
  const size_t size = std::min<size_t>(bytes.size() - at, 1 + random() % 8);
  switch (random() % 6) {
    case 0:
      bytes.resize(at);
      break;
    case 1:
      std::fill_n(&bytes[at], size, random() % 2 * 0xFF);
      break;
    case 2:
      std::generate_n(&bytes[at], size, std::ref(random));
      break;
    case 3:
      bytes[at] += random() % 2 * 2 - 1;
      break;
    default:
      bytes[at] ^= 1 << random() % 8;
  }
}

void damage_at_random(Kind kind, bool has_tenants) {
  std::mt19937 random;
  IndexInMemory sound(kind, has_tenants);
  const auto texts = similar_texts(330, 30, {0, 4, 5, 6, 7, 8, 9, 10, 40, 300}, random);
  for (size_t i = 0; i < texts.size(); ++i) {
    sound.insert(texts[i], i);
    if (i == 280 || i == 310) sound.merge_into_one(0);
  }
  std::vector<measures::Formula> measures{trigram::Formula()};
  if (kind == Kind::kCharacters)
    measures = {jaro_winkler::Formula(), edit::Formula{.is_similarity = true}};

  const char* const given = std::getenv("INDEX_DAMAGES");
  const int rounds = given == nullptr ? 1500 : std::stoi(given);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    IndexInMemory index = sound;
    for (size_t count = 1 + random() % 3; count > 0; --count)
      damage(index.pages.pages[random() % index.pages.pages.size()].bytes, random);
    const auto is_refused = [&](const auto& work) {
      try {
        work();
        return false;
      } catch (const index::Damage&) {
        return true;
      }
    };
    const auto search = [&](const index::Request& request) {
      return is_refused([&] {
        index.search(measures[random() % measures.size()],
                     texts[random() % texts.size()].value_or(U""), request);
      });
    };
    const bool is_noticed = is_refused([&] { index.count_verified(); });
    const std::array is_in_the_way{
        search({true, 0, index::kNullFirstScore, 2 * kKiB}),
        search({.cutoff = 0.6,
                .tenant = has_tenants ? std::optional<index::Tenant>(3) : std::nullopt}),
        is_refused([&] { index.clear_if([](size_t number) { return number % 5 == 0; }); }),
        is_refused([&] { index.insert(U"new", texts.size()); }),
        is_refused([&] { index.merge_into_one(2); })};
    // What verifies can be searched.
    EXPECT_TRUE(is_noticed || !(is_in_the_way[0] || is_in_the_way[1])) << "round " << round;
    refused += is_noticed ? 1 : 0;
  }
  EXPECT_GT(refused, rounds / 3);
}

TEST_P(IndexFormat, DamageIsRefusedOrHarmless) { damage_at_random(GetParam(), false); }
TEST_P(IndexFormat, DamageAmongTenantsIsRefusedOrHarmless) { damage_at_random(GetParam(), true); }

INSTANTIATE_TEST_SUITE_P(, IndexFormat, testing::Values(Kind::kCharacters, Kind::kTrigrams));

}  // namespace
}  // namespace pgk::test
