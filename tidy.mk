# Runs clang-tidy on each source. The two programs must be of one version.
CLANG_TIDY ?= clang-tidy
CLANG ?= clang

CLANG_CPP_FLAGS = $(COMMON_FLAGS) $(WITH_CUDA) $(POSTGRES_FLAGS)
CLANG_CUDA_FLAGS = $(COMMON_FLAGS) $(WITH_CUDA) -x cuda --cuda-host-only --cuda-path=$(CUDA_ROOT) \
	-Wno-unknown-cuda-version -isystem $(CUDA_ROOT)/include/cccl -idirafter $(BUILD)/clang

.PHONY: tidy
tidy: $(addprefix tidy/,$(CU) $(CPP) $(UNIT) $(PROBES))

tidy/%.cpp: $(BUILD)/clang/system.pch
	$(CLANG_TIDY) --quiet $*.cpp -- $(CLANG_CPP_FLAGS) -include-pch $<

tidy/%.cu: $(BUILD)/clang/texture_fetch_functions.h
	$(CLANG_TIDY) --quiet $*.cu -- $(CLANG_CUDA_FLAGS)

# None of our own headers is precompiled, so that a missing include of one is found.
$(BUILD)/clang/system.h: FORCE
	@$(call update,$(patsubst %,#include <%>\n,$(SYSTEM_HEADERS)))

# Clang refuses one that another version made, or whose headers have changed since.
$(BUILD)/clang/system.pch: $(BUILD)/clang/system.h FORCE
	$(CLANG) $(CLANG_CPP_FLAGS) -fpch-instantiate-templates -xc++-header -o $@ $<

# clang-tidy reads CUDA through a header of its own, which includes one that CUDA 13 dropped.
$(BUILD)/clang/texture_fetch_functions.h:
	@$(MKDIR_P) $(@D) && touch $@
