EXTENSION = pg_kernels
EXTVERSION = 0.1.0
DATA = $(wildcard sql/$(EXTENSION)--*.sql)
REGRESS = $(basename $(notdir $(filter-out $(DATA),$(sort $(wildcard sql/*.sql)))))
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8
EXTRA_CLEAN = $(BUILD)

PG_CONFIG ?= pg_config
BUILD ?= build
CLANG_TIDY ?= clang-tidy-19
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),yes,no)
# Machine code for each of these, and PTX of the last for later cards.
CUDA_ARCHS ?= 75 80 90

PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs))
ifeq ($(PGXS),)
$(error PostgreSQL's build files are missing: install postgresql-server-dev-NN, or set PG_CONFIG)
endif
include $(PGXS)

include compile.mk
include packaging.mk

# The library holds the kernels' CPU code for small calls, but no threads and no CUDA.
KERNELS = $(filter-out src/postgres/% src/engine/% $(ENGINE_ONLY),$(wildcard src/*/*.cpp))
ENGINE_ONLY = src/runtime/cores.cpp src/runtime/gpu_absent.cpp
GPU = $(if $(filter yes,$(CUDA)),$(wildcard src/*/*.cu),src/runtime/gpu_absent.cpp)
SHARED = $(KERNELS) $(wildcard src/engine/*.cpp) $(BUILD)/build_id.cpp
SERVER = $(SHARED) $(GPU) src/runtime/cores.cpp $(filter-out %/main.cpp,$(wildcard src/engine/server/*.cpp))
UNIT = $(wildcard test/unit/*.cpp) $(if $(filter yes,$(CUDA)),$(wildcard test/unit/*.cu))

LIBRARY = $(BUILD)/$(EXTENSION).so
ENGINE = $(BUILD)/$(EXTENSION)_engine

.PHONY: engine unit tidy install-binaries uninstall-binaries
all: $(LIBRARY) $(ENGINE)
engine: $(ENGINE)

$(LIBRARY): $(call objects,$(SHARED) $(wildcard src/postgres/*.cpp))
	$(LINK) -shared -o $@ $^ $(KERNEL_LIBS)

$(ENGINE): $(call objects,$(SERVER) src/engine/server/main.cpp)
	$(LINK) -o $@ $^ $(SERVER_LIBS)

$(BUILD)/unit_tests: $(call objects,$(SERVER) $(UNIT))
	$(LINK) -o $@ $^ $(SERVER_LIBS) -lgtest -lgtest_main

unit: $(BUILD)/unit_tests
	$<

tidy: $(addprefix tidy/,$(filter-out $(BUILD)/%,$(sort $(wildcard src/*/*.cpp src/*/*/*.cpp) $(GPU) $(UNIT))))
tidy/%: $(BUILD)/clang/texture_fetch_functions.h
	$(CLANG_TIDY) --quiet $* -- $(COMMON_FLAGS) $(if $(filter %.cu,$*),$(CLANG_CUDA_FLAGS),$(POSTGRES_FLAGS))

install: install-binaries
install-binaries: all
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_PROGRAM) $(LIBRARY) $(ENGINE) '$(DESTDIR)$(pkglibdir)/'

uninstall: uninstall-binaries
uninstall-binaries:
	rm -f $(foreach file,$(LIBRARY) $(ENGINE),'$(DESTDIR)$(pkglibdir)/$(notdir $(file))')
