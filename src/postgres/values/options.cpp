#include "postgres/values/options.h"

#include "postgres/values/texts.h"

namespace pgk::postgres {

void refuse_option(const char* name, const char* allowed, const char* value) {
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("%s must be %s, not %s", name, allowed, value));
}

double float_option(NullableDatum given, const char* name, double least, double most) {
  const double value = given.isnull ? 0 : DatumGetFloat8(given.value);
  if (!given.isnull && value >= least && value <= most) return value;
  refuse_option(name, psprintf("from %g to %g", least, most),
                given.isnull ? "NULL" : float8out_internal(value));
}

int int_option(FunctionCallInfo call, int argument, const char* name, int least, int most) {
  const NullableDatum given = call->args[argument];
  const int value = DatumGetInt32(given.value);
  if (!given.isnull && value >= least && value <= most) return value;
  refuse_option(
      name,
      most == INT_MAX ? psprintf("at least %d", least) : psprintf("from %d to %d", least, most),
      given.isnull ? "NULL" : psprintf("%d", value));
}

bool bool_option(FunctionCallInfo call, int argument, const char* name) {
  if (call->args[argument].isnull) refuse_option(name, "true or false", "NULL");
  return DatumGetBool(call->args[argument].value);
}

jaro_winkler::Formula read_jaro_winkler(FunctionCallInfo fcinfo) {
  constexpr const char* kVariants = "'standard' or 'textbook'";
  const int last = PG_NARGS() - 1;
  const double prefix_weight =
      float_option(fcinfo->args[last - 1], "prefix_weight", 0, jaro_winkler::kMaxPrefixWeight);
  if (PG_ARGISNULL(last)) refuse_option("variant", kVariants, "NULL");
  const text* const given = PG_GETARG_TEXT_PP(last);
  const std::string_view variant = view_of(given);
  if (variant == "standard") return {prefix_weight, false};
  if (variant == "textbook") return {prefix_weight, true};
  refuse_option("variant", kVariants, quote_literal_cstr(text_to_cstring(given)));
}

}  // namespace pgk::postgres
