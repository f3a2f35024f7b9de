# Decides whether to build with CUDA, and with which flags.

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))

# CUDA 12 is the first to compile C++20.
NVCC_RELEASE := $(if $(NVCC),$(shell $(NVCC) --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\).*/\1/p'))
NVCC_WILL_DO := $(shell [ '0$(basename $(NVCC_RELEASE))' -ge 12 ] && echo yes)
NVCC_TROUBLE = $(if $(NVCC_RELEASE),$(NVCC) is of CUDA $(NVCC_RELEASE); pg_kernels needs 12.0 or later,nvcc is missing)

ifeq ($(origin CUDA),undefined)
CUDA := $(or $(NVCC_WILL_DO),no)
ifeq ($(CUDA) $(if $(NVCC),found),no found)
$(info Building without CUDA: $(NVCC_TROUBLE))
endif
else ifeq ($(CUDA) $(or $(NVCC_WILL_DO),no),yes no)
$(error $(NVCC_TROUBLE): install a CUDA toolkit and name it with NVCC, or build with CUDA=no)
endif

# Machine code for each of these, and PTX of the first for later cards. A driver compiles PTX only if
# it is as new as the toolkit, so Blackwell gets machine code from any toolkit that knows it. The
# others are older than every driver for Blackwell.
BLACKWELL = 100 101 103 110 120 121
KNOWN_ARCHS := $(if $(filter yes,$(CUDA)),$(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)))
CUDA_ARCHS ?= 75 80 90 $(filter 100 120,$(KNOWN_ARCHS))
# Blackwell's is made of Turing's PTX, which lacks the 1-bit matrix instruction that it only emulates.
ptx_for = compute_$(if $(filter $(BLACKWELL),$(1)),75,$(1))
FIRST_PTX = $(call ptx_for,$(firstword $(CUDA_ARCHS)))

WITH_CUDA = -DPGK_CUDA=$(if $(filter yes,$(CUDA)),true,false)
# Boost 1.81 asks for a source location in a way that CUDA 12.0 cannot compile.
CUDA_FLAGS = -O3 -fmad=false --expt-relaxed-constexpr -Xcompiler -fPIC,-ffp-contract=off \
	-DBOOST_DISABLE_CURRENT_LOCATION \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=$(call ptx_for,$(arch)),code=sm_$(arch)) \
	-gencode arch=$(FIRST_PTX),code=$(FIRST_PTX)
CUDA_CONFIGURATION = $(if $(filter yes,$(CUDA)),$(NVCC) $(NVCC_RELEASE) $(CUDA_FLAGS),none)

CUDA_ROOT = $(dir $(realpath $(shell command -v $(NVCC))))..
# The static CUDA runtime looks for the driver when it runs, and does without.
CUDA_LIBS = $(if $(filter yes,$(CUDA)),-L$(CUDA_ROOT)/lib64 -lcudart_static -ldl -lrt)
