PREFIX ?= /usr/local
# Debian's own, which sees Debian's pytest whichever environment is active.
PYTHON ?= /usr/bin/python3
CMAKE_FLAGS ?=
BENCH_FLAGS ?=
TRACES_FLAGS ?=
SCALE_FLAGS ?=
PYTEST_FLAGS ?= -n 3 --dist loadgroup
IMAGE_FLAGS ?=
SECONDS ?= 60
TARGETS ?=
CORQ_SEED ?= 1
CORQ_JOBS ?= 10000
CORQ_KILLS ?= 200
BED_TESTS = tests/conformance tests/docker tests/kubernetes tests/soak

# The sanitizers slow every command down, so they get a file for each part of the program, and those
# of the beds' tests that are marked `sanitized`.
SANITIZED_TESTS = tests/postgres/test_outages.py \
	$(patsubst %,tests/e2e/test_%.py,api backup cards cluster_map code_changes dashboard doctor \
		forward job_table log_ranges logs pipeline_commands notifications recovery run sbatch \
		slurm_queries srun stats steps submissions tcp teams terminal timeline trials)

.PHONY: all demo screenshot test test-web test-gpu test-sanitize test-threads lint format bench \
	bench-dashboard bench-kubernetes traces fuzz soak image function-order install package clean

all:
	@scripts/install-packages build
	@cmake --preset release $(CMAKE_FLAGS) --log-level=WARNING >/dev/null
	cmake --build build --target corq

demo: all
	@examples/demo.sh build/corq

# The dashboard's linters and test driver. The build fetches the little that it needs by itself.
WEB_TOOLS = web/node_modules/.package-lock.json
$(WEB_TOOLS): web/package-lock.json
	@scripts/install-packages build
	cd web && npm ci --prefer-offline --loglevel=error

screenshot: all $(WEB_TOOLS)
	@scripts/install-packages browser
	examples/demo.sh build/corq node $(abspath web/scripts/screenshot.js docs/dashboard.png) >/dev/null

# $(call run_tests,PRESET,FOLDER,WHICH TESTS OUTSIDE THE BEDS,WHICH BED TESTS)
define run_tests
	@scripts/install-packages build test image package
	@cmake --preset $(1) -DCORQ_TESTS=ON $(CMAKE_FLAGS) --log-level=WARNING >/dev/null
	cmake --build $(2)
	seq 0 1 | xargs -P2 -I@ env GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=@ $(2)/corq_tests --gtest_brief=1
	$(2)/fuzz_replay fuzz/seeds
	CORQ_BUILD=$(abspath $(2)) $(PYTHON) -m pytest $(PYTEST_FLAGS) $(3)
	CORQ_BUILD=$(abspath $(2)) scripts/in-testbed $(PYTHON) -m pytest $(PYTEST_FLAGS) $(4) $(BED_TESTS)
endef

test:
	$(call run_tests,release,build,$(BED_TESTS:%=--ignore=%))
	$(MAKE) test-web

test-web: $(WEB_TOOLS)
	@scripts/install-packages build test browser
	@cmake --preset release -DCORQ_TESTS=ON $(CMAKE_FLAGS) --log-level=WARNING >/dev/null
	cmake --build build --target corq nvml_stand_in
	cd web && npm test --silent
	cd web && NODES=0 CONTROLLERS=0 ../scripts/in-testbed npm test --silent many_nodes

# PYTHON must have pytest, pytest-timeout, nvidia-ml-py and PyTorch for CUDA.
test-gpu:
	@nvidia-smi -L || { echo 'make test-gpu needs an NVIDIA card, and finds none' >&2; exit 1; }
	$(MAKE) all
	$(PYTHON) -m pytest tests/gpu

test-sanitize:
	$(call run_tests,sanitize,build/sanitize,$(SANITIZED_TESTS),-m sanitized)

test-threads:
	@scripts/install-packages build test image package
	@cmake --preset threads -DCORQ_TESTS=ON $(CMAKE_FLAGS) --log-level=WARNING >/dev/null
	cmake --build build/threads --target corq nvml_stand_in nvml_old_stand_in
	CORQ_BUILD=$(abspath build/threads) $(PYTHON) -m pytest $(PYTEST_FLAGS) $(SANITIZED_TESTS)
	CORQ_BUILD=$(abspath build/threads) scripts/in-testbed $(PYTHON) -m pytest $(PYTEST_FLAGS) \
		-m sanitized $(BED_TESTS)

fuzz:
	@scripts/install-packages build fuzz
	@cmake --preset fuzz $(CMAKE_FLAGS) --log-level=WARNING >/dev/null
	cmake --build build/fuzzing --target corq_fuzz
	fuzz/run build/fuzzing $(SECONDS) $(TARGETS)

soak: all
	@scripts/install-packages test
	CI=true CORQ_SEED=$(CORQ_SEED) CORQ_JOBS=$(CORQ_JOBS) CORQ_KILLS=$(CORQ_KILLS) \
		scripts/in-testbed $(PYTHON) -m pytest --capture no tests/soak/test_soak.py

lint: $(WEB_TOOLS)
	@scripts/install-packages build test lint
	@cmake --preset release -DCORQ_TESTS=ON $(CMAKE_FLAGS) --log-level=WARNING >/dev/null
	cmake --build build --target dashboard
	PYTHON=$(PYTHON) scripts/lint

format: $(WEB_TOOLS)
	@scripts/install-packages lint
	git ls-files -co --exclude-standard '*.cpp' '*.h' | xargs clang-format -i
	$(PYTHON) -m black --quiet .
	cd web && npm run --silent format

IF_ROOT_BESIDE_SLURM = $(if $(filter 0,$(shell id -u)),CPUS=2 GPUS=1 THROUGHPUT=1 testbed/slurm)
bench: all
	@scripts/install-packages bench
	@cmake --preset release -DCORQ_BENCHMARKS=ON $(CMAKE_FLAGS) --log-level=WARNING >/dev/null
	cmake --build build --target sched_bench
	$(IF_ROOT_BESIDE_SLURM) $(PYTHON) bench/run.py build/corq $(BENCH_FLAGS)

bench-dashboard: all $(WEB_TOOLS)
	@scripts/install-packages bench browser
	cd web && NODES=0 CONTROLLERS=0 ../testbed/kubernetes npm run --silent bench

bench-kubernetes: all
	NODES=0 CONTROLLERS=0 testbed/kubernetes $(PYTHON) bench/kubernetes_scale.py build/corq $(SCALE_FLAGS)

traces: all
	@scripts/install-packages bench
	$(PYTHON) bench/traces.py build/corq $(TRACES_FLAGS)

image: all
	@scripts/install-packages image
	$(PYTHON) deploy/image.py build/corq build/corq-image.tar $(IMAGE_FLAGS)

# After large changes. A list that is out of date costs only some speed and memory.
function-order: all
	$(PYTHON) scripts/order_functions.py build/corq >build/function_order.txt
	mv build/function_order.txt cmake/

install: all
	umask 022 && cmake --install build --prefix "$(PREFIX)" --strip

package: all
	@scripts/install-packages package
	umask 022 && cpack --config build/CPackConfig.cmake -B build/packages

clean:
	rm -rf build
