EXTENSION = pg_kernels
EXTVERSION = 0.3.0
DATA = $(wildcard sql/$(EXTENSION)--*.sql)
REGRESS = $(basename $(notdir $(filter-out $(DATA),$(sort $(wildcard sql/*.sql)))))
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8
EXTRA_CLEAN = $(BUILD)

PG_CONFIG ?= pg_config
BUILD ?= build

PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs))
ifeq ($(PGXS),)
$(error PostgreSQL's build files are missing: install postgresql-server-dev-NN, or set PG_CONFIG)
endif
include $(PGXS)

include cuda.mk
include compile.mk
include packaging.mk

sources = $(sort $(shell find $(1) -name '*.$(2)'))
CPP := $(call sources,src,cpp)
CU := $(if $(filter yes,$(CUDA)),$(call sources,src,cu))

# The library holds the kernels' CPU code for small calls, but not the engine's pool or CUDA.
ENGINE_ONLY = src/runtime/cores.cpp src/runtime/workers.cpp $(filter src/engine/daemon/%,$(CPP))
NO_GPU = src/runtime/gpu_absent.cpp
POSTGRES = $(filter src/postgres/%,$(CPP))
SHARED = $(filter-out $(POSTGRES) $(ENGINE_ONLY) $(NO_GPU),$(CPP)) $(BUILD)/build_id.cpp
SERVER = $(SHARED) $(or $(CU),$(NO_GPU)) $(filter-out %/main.cpp,$(ENGINE_ONLY))
UNIT = $(wildcard test/unit/*.cpp) $(if $(CU),$(wildcard test/unit/*.cu))
PROBES = $(wildcard test/probes/*.cpp)

LIBRARY = $(PG_BUILD)/$(EXTENSION).so
PROBE_LIBRARY = $(PG_BUILD)/$(EXTENSION)_probes.so
ENGINE = $(BUILD)/$(EXTENSION)_engine

.PHONY: engine unit install-binaries install-probes uninstall-binaries
all: $(ENGINE) $(LIBRARY)
engine: $(ENGINE)

$(LIBRARY): $(call objects,$(SHARED)) $(call pg_objects,$(POSTGRES))
	$(LINK) -shared -o $@ $^ $(KERNEL_LIBS)

# CUDA comes first: it takes longest, and would otherwise be left to one core at the end.
$(ENGINE): $(call objects,$(CU) $(SERVER) $(filter %/main.cpp,$(ENGINE_ONLY)))
	$(LINK) -o $@ $^ $(SERVER_LIBS)

$(BUILD)/unit_tests: $(call objects,$(SERVER) $(UNIT))
	$(LINK) -o $@ $^ $(SERVER_LIBS) -lgtest -lgtest_main

$(PROBE_LIBRARY): $(call pg_objects,$(PROBES) $(filter %/border.cpp,$(POSTGRES))) \
		$(call objects,src/runtime/error.cpp)
	$(LINK) -shared -o $@ $^

unit: $(BUILD)/unit_tests
	$<

include tidy.mk

install: install-binaries
install-binaries: all
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_PROGRAM) $(LIBRARY) $(ENGINE) '$(DESTDIR)$(pkglibdir)/'

# For the tests alone.
install-probes: $(PROBE_LIBRARY)
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_PROGRAM) $< '$(DESTDIR)$(pkglibdir)/'

uninstall: uninstall-binaries
uninstall-binaries:
	rm -f $(foreach file,$(LIBRARY) $(ENGINE),'$(DESTDIR)$(pkglibdir)/$(notdir $(file))')
