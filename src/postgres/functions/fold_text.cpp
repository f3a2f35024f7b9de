#include "postgres/values/folding.h"
#include "postgres/values/texts.h"
#include "text/fold.h"

namespace pgk::postgres {

PGK_SQL_FUNCTION(pg_kernels_fold_text) {
  const Bytes given = bytes_of(PG_GETARG_TEXT_PP(0));
  auto* result = static_cast<uint8_t*>(palloc(VARHDRSZ + given.size()));
  std::optional<size_t> size = fold_plain(given, result + VARHDRSZ);
  if (!size) {
    pfree(result);
    GrowingArray<uint8_t> folded;
    folded.extend(VARHDRSZ);
    append_folded_natively(given, folded);
    if (!AllocSizeIsValid(folded.size())) {
      ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
              errmsg("the folded text would be longer than the limit of 1 GB"));
    }
    result = folded.items().data();
    size = folded.size() - VARHDRSZ;
  }
  if (*size == 0) PG_RETURN_NULL();
  SET_VARSIZE(result, VARHDRSZ + *size);
  PG_RETURN_POINTER(result);
}

}  // namespace pgk::postgres
