# Compiles C++ and CUDA into $(BUILD). PGXS has no rule for CUDA, and tracks no headers.

# Only what includes PostgreSQL's headers is compiled again for each installation of it.
PG_BUILD := $(BUILD)/postgres-$(MAJORVERSION)-$(firstword $(shell echo '$(includedir_server)' | cksum))

objects = $(patsubst %,$(BUILD)/%.o,$(patsubst $(BUILD)/%,%,$(1)))
pg_objects = $(patsubst %,$(PG_BUILD)/%.o,$(1))

COMMON_FLAGS = -std=c++20 -Isrc
SANITIZE_FLAGS = $(if $(SANITIZE),-O1 -g1 -fsanitize=$(SANITIZE) -D_GLIBCXX_ASSERTIONS)
# No fused multiply-adds: they would round scores differently from device to device.
HOST_FLAGS = -O3 -fPIC -fvisibility=hidden -fstack-protector-strong -ffp-contract=off \
	-fno-trapping-math -Wall $(SANITIZE_FLAGS) $(PG_CXXFLAGS)
POSTGRES_FLAGS = -isystem $(includedir_server) -fno-strict-aliasing -fwrapv
COMPILE = $(CXX) $(COMMON_FLAGS) $(HOST_FLAGS)

LINK = $(CXX) -pthread -Wl,-z,relro,-z,now,--as-needed $(SANITIZE_FLAGS) $(PG_LDFLAGS)
# Only Highway's assertions, in sanitized builds, need its library.
KERNEL_LIBS = -lgmp -lutf8proc $(if $(SANITIZE),-lhwy)
SERVER_LIBS = $(KERNEL_LIBS) $(CUDA_LIBS)

# Parsing these would take half of the build.
SYSTEM_HEADERS = algorithm chrono cmath filesystem functional memory_resource ranges thread variant \
	boost/unordered/unordered_flat_map.hpp
COMMON_HEADERS = $(SYSTEM_HEADERS) runtime/first_table.h runtime/flat_map.h runtime/parallel.h
$(BUILD)/common.h: FORCE
	@$(call update,$(patsubst %,#include <%>\n,$(COMMON_HEADERS)))
$(PG_BUILD)/common.h: FORCE
	@$(call update,$(patsubst %,#include <%>\n,$(COMMON_HEADERS) engine/protocol/protocol.h \
		postgres/support/nodes.h postgres/support/versions.h))

$(BUILD)/common.h.gch: $(BUILD)/common.h $(BUILD)/host.flags
	$(COMPILE) -MMD -MP -xc++-header -o $@ $<
$(PG_BUILD)/common.h.gch: $(PG_BUILD)/common.h $(BUILD)/host.flags $(PG_BUILD)/postgres.flags
	$(COMPILE) $(POSTGRES_FLAGS) -MMD -MP -xc++-header -o $@ $<

# Nothing else is told where PostgreSQL's headers are, so nothing else can include them.
$(PG_BUILD)/%.cpp.o: %.cpp $(PG_BUILD)/common.h.gch
	@$(MKDIR_P) $(@D)
	$(COMPILE) $(POSTGRES_FLAGS) -include $(PG_BUILD)/common.h -MMD -MP -c -o $@ $<

$(BUILD)/%.cpp.o: %.cpp $(BUILD)/common.h.gch
	@$(MKDIR_P) $(@D)
	$(COMPILE) -include $(BUILD)/common.h -MMD -MP -c -o $@ $<

$(BUILD)/%.cu.o: %.cu $(BUILD)/cuda.flags | $(BUILD)/host.flags
	@$(MKDIR_P) $(@D)
	$(NVCC) $(COMMON_FLAGS) $(CUDA_FLAGS) -MMD -MP -c -o $@ $<

# The few that call CUDA code if there is any. The others serve builds with it and without.
CUDA_CALLERS := $(call objects,$(wildcard src/engine/daemon/*.cpp) test/unit/devices.cpp)
$(CUDA_CALLERS): private HOST_FLAGS += $(WITH_CUDA)
$(CUDA_CALLERS): $(BUILD)/cuda.flags

# The tests' reference is not under test, and would take much of a sanitized or unoptimised run.
$(call objects,test/unit/naive_scores.cpp): private HOST_FLAGS += -O3 -fno-sanitize=all \
	-U_GLIBCXX_ASSERTIONS

-include $(shell find $(BUILD)/common.h.d $(BUILD)/src $(BUILD)/test $(PG_BUILD) -name '*.d' 2>/dev/null)

# Writes a line to the target unless it holds that already, so that nothing is rebuilt in vain.
update = $(MKDIR_P) $(@D) && { printf '%b\n' '$(1)' | cmp -s - $@ || printf '%b\n' '$(1)' >$@; }

# A library and an engine exchange jobs only if these are equal. The flags count, so that a running
# engine gives way to one that differs only by having CUDA.
BUILD_ID ?= $(shell { find src -type f | LC_ALL=C sort | xargs cat; \
	echo '$(COMPILE) $(CUDA_CONFIGURATION)'; } | sha256sum | cut -c -16)
$(BUILD)/build_id.cpp: FORCE
	@$(call update,namespace pgk::engine { const char* build_id() { return "$(BUILD_ID)"; } })
$(BUILD)/build_id.cpp.o: $(BUILD)/build_id.cpp
	$(COMPILE) -c -o $@ $<

need_header = echo '\#include <$(1)>' | $(COMPILE) $(POSTGRES_FLAGS) -E -xc++ - \
	>/dev/null 2>&1 || { echo '$(1) is missing: install $(2), or run scripts/setup' >&2; exit 1; }

$(BUILD)/host.flags: FORCE
	@command -v $(firstword $(CXX)) >/dev/null || { echo '$(CXX) is missing: install g++' >&2; exit 1; }
	@$(call need_header,hwy/base.h,libhwy-dev)
	@$(call need_header,gmp.h,libgmp-dev)
	@$(call need_header,utf8proc.h,libutf8proc-dev)
	@$(call need_header,xxhash.h,libxxhash-dev)
	@$(call need_header,boost/unordered/unordered_flat_map_fwd.hpp,libboost-dev 1.81 or later (libboost1.81-dev on Debian 12))
	@$(call update,$(COMPILE))

$(BUILD)/cuda.flags: FORCE
	@$(call update,$(CUDA_CONFIGURATION))

$(PG_BUILD)/postgres.flags: FORCE | $(BUILD)/host.flags
	@$(call need_header,postgres_ext.h,postgresql-server-dev-$(MAJORVERSION))
	@$(call update,$(VERSION) $(POSTGRES_FLAGS))

.PHONY: FORCE
FORCE:
