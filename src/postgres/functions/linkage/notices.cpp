#include "postgres/functions/linkage/notices.h"

#include "linkage/constants.h"
#include "postgres/support/nodes.h"
#include "postgres/values/json.h"
#include "postgres/values/unicode.h"

namespace pgk::postgres {
namespace {

using linkage::Finding;

struct Wording {
  const char* before;  // the fields or values, if it is about any
  const char* after;
  const char* hint;
};

static_assert(linkage::kMostFields == 16);

// In the order of Finding::Kind.
constexpr auto kWordings = std::to_array<Wording>({
    {"there are too few rows to learn from, so only rows that are equal in every field are linked",
     nullptr,
     "Learn a model from more rows with learn_linkage, and pass it as model. Rows that differ only "
     "in a field like an id count as one."},
    {"one field is too little to learn from, so its values are linked if they are equal or nearly "
     "so",
     nullptr, "Add fields that tell the things apart."},
    {"no rows seem to describe the same thing", nullptr,
     "If some do, add fields that tell the things apart."},
    {"the learning did not converge, so the links are doubtful", nullptr,
     "Add fields that tell the things apart, and check some pairs with explain_match."},
    {"no use is made of ", ": blank in every row", "Leave out such fields."},
    {"no use is made of ", ": the same in every row", "Leave out such fields."},
    {"no use is made of ", ": matching rows agree there no more than others do",
     "Leave out such fields, as ids and times of entry."},
    {"no use is made of ", ": only the 16 most telling fields are compared",
     "Give no more than 16 to choose them yourself."},
    {"taken as placeholders, and so as missing: ", "",
     "If one is a real value, remove its letters and digits from the model's \"placeholders\"."},
    {"many similar rows seem to be households, so a match must agree in at least one of ", "",
     "To choose such fields yourself, give learn_linkage the option \"identity\". To link "
     "households, leave them out."},
});

// ROW() calls its fields f1, f2 and so on.
const char* name_field(std::span<const char* const> names, uint32_t field) {
  return psprintf("field %u (%s)", field + 1, names[field]);
}

const char* subject_of(const Finding& finding, const linkage::Table& rows,
                       std::span<const char* const> names) {
  if (finding.kind != Finding::kPlaceholder) return name_field(names, finding.field);
  GrowingArray<uint8_t> text;
  append_from_utf8(rows.at(finding.row, finding.field), text);
  return psprintf("%s in %s",
                  quoted_start({reinterpret_cast<const char*>(text.items().data()), text.size()}),
                  name_field(names, finding.field));
}

}  // namespace

void Notices::report(std::span<const Finding> findings, const linkage::Table& rows,
                     std::span<const char* const> names) {
  for (uint32_t kind = 0; kind < kWordings.size(); ++kind) {
    const auto& [before, after, hint] = kWordings[kind];
    const char* subjects = nullptr;
    for (const Finding& finding : findings) {
      if (finding.kind != kind) continue;
      const char* const subject = subject_of(finding, rows, names);
      subjects = subjects == nullptr ? subject : psprintf("%s, %s", subjects, subject);
    }
    if (subjects != nullptr)
      say(after == nullptr ? before : psprintf("%s%s%s", before, subjects, after), hint);
  }
}

void Notices::say(const char* message, const char* hint) {
  constexpr int kMostNotices = 20;
  const auto is_it = [&](const char* said) { return strcmp(said, message) == 0; };
  if (list_length(said_) >= kMostNotices || std::ranges::any_of(Items<char>(said_), is_it)) return;
  MemoryContext caller = MemoryContextSwitchTo(context_);
  said_ = lappend(said_, pstrdup(message));
  MemoryContextSwitchTo(caller);
  ereport(NOTICE, errmsg("%s", message), errhint("%s", hint));
}

}  // namespace pgk::postgres
