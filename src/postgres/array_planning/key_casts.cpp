#include "postgres/array_planning/key_casts.h"

#include "postgres/support/nodes.h"

namespace pgk::postgres {
namespace {

struct Search {
  Oid function;
  std::initializer_list<KeyArgument> keys;
};

void check_key(const Node* argument, const char* name) {
  const auto* const cast = PGK_AS(ArrayCoerceExpr, argument);
  if (cast == nullptr || cast->coerceformat != COERCE_IMPLICIT_CAST ||
      cast->resulttype != TEXTARRAYOID) {
    return;
  }
  const Oid given = exprType(reinterpret_cast<const Node*>(cast->arg));
  switch (getBaseType(get_base_element_type(given))) {
    case TEXTOID:
    case VARCHAROID:
    case BPCHAROID:
    case NAMEOID:
    case CHAROID:
      return;
    default:
      ereport(
          ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
          errmsg("%s is of type %s, but would be compared as text[]", name, format_type_be(given)),
          errdetail("Keys that this type holds equal could differ as text."),
          errhint("Cast each key: lower(key::text) ignores case, and key::text keeps it."));
  }
}

bool check_calls(Node* node, void* context) {
  if (node == nullptr) return false;
  const auto& search = *static_cast<const Search*>(context);
  if (const auto* call = PGK_AS(FuncExpr, node);
      call != nullptr && call->funcid == search.function) {
    for (int place = 0; const Node* argument : Items<Node>(call->args)) {
      int position = place++;
      if (const auto* const named = PGK_AS(NamedArgExpr, argument)) {
        position = named->argnumber;
        argument = reinterpret_cast<const Node*>(named->arg);
      }
      for (const KeyArgument& key : search.keys) {
        if (key.position == position) check_key(argument, key.name);
      }
    }
  }
  return walk_expression(node, check_calls, context);
}

}  // namespace

// The request has the arguments with their constants folded, casts and all. The query still has
// them as they were written.
void refuse_key_casts(const SupportRequestSimplify& request,
                      std::initializer_list<KeyArgument> keys) {
  if (request.root == nullptr) return;
  Search search{request.fcall->funcid, keys};
  walk_query(request.root->parse, check_calls, &search);
}

}  // namespace pgk::postgres
