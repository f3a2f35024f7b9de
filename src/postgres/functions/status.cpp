// pg_kernels_devices, pg_kernels_last_call, pg_kernels_activity and pg_kernels_resident.
#include "engine/limits.h"
#include "postgres/engine/call.h"
#include "postgres/engine/link.h"
#include "postgres/values/rows.h"
#include "postgres/values/stored_name.h"

namespace pgk::postgres {
namespace {

using engine::CallRow;
using engine::DeviceRow;
using engine::ResidentRow;

NullableDatum device_name(bool gpu) { return text_or_null(gpu ? "gpu" : "cpu"); }

template <class Row, class Question>
std::vector<Row> ask_engine(IfAbsent if_absent) {
  std::vector<Row> rows;
  give_back(borrow_link(if_absent, [&](Link& link) { rows = link.list<Row>(Question{}); }));
  return rows;
}

std::vector<DeviceRow> devices() try {
  return ask_engine<DeviceRow, engine::ListDevices>(IfAbsent::kStart);
} catch (const EngineUnavailable& unavailable) {
  const std::string why = std::string("the engine cannot start: ") + unavailable.what();
  return {{false, "CPU", engine::host_memory_bytes(), true, "one core a connection, since " + why},
          {.is_gpu = true, .detail = why}};
}

template <class Row, class Question>
std::vector<Row> ask_if_running() try {
  return ask_engine<Row, Question>(IfAbsent::kGiveUp);
} catch (const EngineUnavailable&) {
  return {};
}

NullableDatum timestamp(int64 microseconds_since_1970) {
  constexpr int64 kEpochShift = int64{POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE} * USECS_PER_DAY;
  return present(TimestampTzGetDatum(microseconds_since_1970 - kEpochShift));
}

// As for pg_stats, a policy that hides some rows hides the table.
bool may_read_all_of(Oid table) {
  bool is_missing = false;
  return OidIsValid(table) &&
         pg_class_aclcheck_ext(table, GetUserId(), ACL_SELECT, &is_missing) == ACLCHECK_OK &&
         !isOtherTempNamespace(get_rel_namespace(table)) &&
         check_enable_rls(table, InvalidOid, true) != RLS_ENABLED;
}

// Adds add(row) for each of list().
template <class List, class Add>
void for_rows(const List& list, const Add& add) {
  call_cpp([&] {
    for (const auto& row : list()) call_postgres([&] { add(row); });
  });
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_devices) {
  Rows rows(fcinfo);
  for_rows(devices, [&](const DeviceRow& device) {
    rows.add({device_name(device.is_gpu),
              text_or_null(device.name.c_str()),
              {UInt64GetDatum(device.memory_bytes), device.memory_bytes == 0},
              present(BoolGetDatum(device.usable)),
              text_or_null(device.detail.c_str())});
  });
  return 0;
}

PGK_SQL_FUNCTION(pg_kernels_activity) {
  Rows rows(fcinfo);
  const bool sees_all = has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
  for_rows(ask_if_running<CallRow, engine::ListCalls>, [&](const CallRow& call) {
    if (!sees_all && !has_privs_of_role(GetUserId(), call.role)) return;
    rows.add({present(Int32GetDatum(call.pid)), text_or_null(call.function.c_str()),
              device_name(call.on_gpu), text_or_null(call.state.c_str()),
              present(Float8GetDatum(call.progress)), timestamp(call.started)});
  });
  return 0;
}

PGK_SQL_FUNCTION(pg_kernels_resident) {
  Rows rows(fcinfo);
  for_rows(ask_if_running<ResidentRow, engine::ListResidents>, [&](const ResidentRow& resident) {
    if (resident.database != MyDatabaseId || resident.toast_relations.empty()) return;
    for (const Oid toast_relation : resident.toast_relations) {
      if (!may_read_all_of(table_of_toast_relation(toast_relation))) return;
    }
    rows.add({present(ObjectIdGetDatum(table_of_toast_relation(resident.toast_relations[0]))),
              device_name(resident.on_gpu), present(UInt64GetDatum(resident.bytes)),
              present(UInt64GetDatum(resident.hits)), timestamp(resident.last_used)});
  });
  return 0;
}

PGK_SQL_FUNCTION(pg_kernels_last_call) {
  const CallReport* const report = last_call();
  if (report == nullptr) PG_RETURN_NULL();
  TupleDesc columns = nullptr;
  if (get_call_result_type(fcinfo, nullptr, &columns) != TYPEFUNC_COMPOSITE)
    elog(ERROR, "return type must be a row type");
  std::array<Datum, 4> values{device_name(report->on_gpu).value,
                              CStringGetTextDatum(report->reason.data()),
                              Float8GetDatum(report->kernel_ms), Float8GetDatum(report->total_ms)};
  std::array<bool, 4> nulls{};
  return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values.data(), nulls.data()));
}

}  // namespace pgk::postgres
