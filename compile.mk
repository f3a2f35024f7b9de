# Compiles C++ and CUDA into $(BUILD). PGXS has no rule for CUDA, and tracks no headers.

objects = $(patsubst %,$(BUILD)/%.o,$(patsubst $(BUILD)/%,%,$(1)))

COMMON_FLAGS = -std=c++20 -Isrc -DPGK_CUDA=$(if $(filter yes,$(CUDA)),true,false)
SANITIZE_FLAGS = $(if $(SANITIZE),-O1 -g -fsanitize=$(SANITIZE) -D_GLIBCXX_ASSERTIONS)
# No fused multiply-adds: they would round scores differently from device to device.
HOST_FLAGS = -O3 -fPIC -fvisibility=hidden -fstack-protector-strong -ffp-contract=off \
	-fno-trapping-math -Wall $(SANITIZE_FLAGS) $(PG_CXXFLAGS)
CUDA_FLAGS = -O3 -fmad=false --expt-relaxed-constexpr -Xcompiler -fPIC,-ffp-contract=off \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
CUDA_ROOT = $(dir $(realpath $(shell command -v $(NVCC))))..
CLANG_CUDA_FLAGS = -x cuda --cuda-host-only --cuda-path=$(CUDA_ROOT) -Wno-unknown-cuda-version \
	-isystem $(CUDA_ROOT)/include/cccl -idirafter $(BUILD)/clang
POSTGRES_FLAGS = -isystem $(includedir_server) -fno-strict-aliasing -fwrapv

LINK = $(CXX) -pthread -Wl,-z,relro,-z,now,--as-needed $(SANITIZE_FLAGS) $(PG_LDFLAGS)
# Only Highway's assertions, in sanitized builds, need its library.
KERNEL_LIBS = -lgmp $(if $(SANITIZE),-lhwy)
# The static CUDA runtime looks for the driver when it runs, and does without.
CUDA_LIBS = -L$(CUDA_ROOT)/lib64 -lcudart_static -ldl -lrt
SERVER_LIBS = $(KERNEL_LIBS) -ltbb $(if $(filter yes,$(CUDA)),$(CUDA_LIBS))

# Nothing else is told where PostgreSQL's headers are, so nothing else can include them.
$(BUILD)/src/postgres/%.o: private HOST_FLAGS += $(POSTGRES_FLAGS)

$(BUILD)/%.cpp.o: %.cpp $(BUILD)/configuration
	@$(MKDIR_P) $(@D)
	$(CXX) $(COMMON_FLAGS) $(HOST_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.cu.o: %.cu $(BUILD)/configuration
	@$(MKDIR_P) $(@D)
	$(NVCC) $(COMMON_FLAGS) $(CUDA_FLAGS) -MMD -MP -c -o $@ $<

# clang-tidy reads CUDA through a header of its own, which includes one that CUDA 13 dropped.
.SECONDARY: $(BUILD)/clang/texture_fetch_functions.h
$(BUILD)/clang/texture_fetch_functions.h:
	@$(MKDIR_P) $(@D) && touch $@

-include $(shell find $(BUILD)/src $(BUILD)/test -name '*.d' 2>/dev/null)

# Writes a line to the target unless it holds that already, so that nothing is rebuilt in vain.
update = $(MKDIR_P) $(@D) && { echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@; }

# A library and an engine exchange jobs only if these are equal.
BUILD_ID ?= $(shell find src -type f | LC_ALL=C sort | xargs cat | sha256sum | cut -c -16)
$(BUILD)/build_id.cpp: FORCE
	@$(call update,namespace pgk::engine { const char* build_id() { return "$(BUILD_ID)"; } })
$(BUILD)/build_id.cpp.o: $(BUILD)/build_id.cpp
	$(CXX) $(HOST_FLAGS) -c -o $@ $<

need_header = echo '\#include <$(1)>' | $(CXX) $(COMMON_FLAGS) $(HOST_FLAGS) $(POSTGRES_FLAGS) -E -xc++ - \
	>/dev/null 2>&1 || { echo '$(1) is missing: install $(2), or run scripts/setup' >&2; exit 1; }

$(BUILD)/configuration: FORCE
	@command -v $(firstword $(CXX)) >/dev/null || { echo '$(CXX) is missing: install g++' >&2; exit 1; }
	@[ $(CUDA) = no ] || command -v '$(NVCC)' >/dev/null || \
	    { echo 'nvcc is missing: install cuda-toolkit, or build with CUDA=no' >&2; exit 1; }
	@$(call need_header,postgres_ext.h,postgresql-server-dev-$(MAJORVERSION))
	@$(call need_header,hwy/base.h,libhwy-dev)
	@$(call need_header,tbb/version.h,libtbb-dev)
	@$(call need_header,gmp.h,libgmp-dev)
	@$(call need_header,xxhash.h,libxxhash-dev)
	@$(call need_header,boost/unordered/unordered_flat_map_fwd.hpp,libboost-dev 1.81 or later (libboost1.81-dev on Debian 12))
	@$(call update,$(MAJORVERSION) $(CXX) $(COMMON_FLAGS) $(HOST_FLAGS) $(CUDA_FLAGS))

.PHONY: FORCE
FORCE:
