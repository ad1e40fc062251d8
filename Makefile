# Shortcuts over CMake. Each first installs the Debian 12 packages that it needs and lacks.
BUILD ?= build
BUILD_PACKAGES = libc6-dev libclang-22-dev libgccjit-12-dev libisl-dev libtree-sitter-dev libxxhash-dev
TEST_PACKAGES = clang-22 gdb libcmocka-dev libomp-22-dev llvm-22-tools pkg-config python3-numpy
JOBS := $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all run test clean

all:
	@.ci/install $(BUILD_PACKAGES)
	cmake -S . -B $(BUILD)
	cmake --build $(BUILD) -j $(JOBS)

run: all
	$(BUILD)/weft bench examples/matmul.mlir

test:
	@.ci/install $(BUILD_PACKAGES) $(TEST_PACKAGES)
	cmake -S . -B $(BUILD) -DWEFT_TESTS=ON $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

clean:
	rm -rf $(BUILD)
