# Unit tests (Check), scenario tests (pytest), fuzzers (libFuzzer) and the linters.

PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
FUZZ_SECONDS ?= 300

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(filter-out %_test.o,$(call objects,tests/unit))
DRIVERS := $(patsubst tests/drivers/%.c,$(BUILD)/tests/%,$(wildcard tests/drivers/*.c))
FUZZERS := $(patsubst tests/fuzz/%_fuzzer.c,%,$(wildcard tests/fuzz/*_fuzzer.c))

# Archives, so that a test takes only the objects it needs, private functions included.
INTERNALS := $(BUILD)/obj/packd.a $(BUILD)/obj/libpack-whole.a
$(BUILD)/obj/libpack-whole.a: $(LIBPACK_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/obj/tests/unit.a: $(UNIT_SUPPORT)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/obj/tests/%.o: WARNINGS := -Wall -Wextra -Wno-format-truncation -Wno-unknown-warning-option $(WERROR)

# For programs that make one of their allocations fail.
STARVE := $(BUILD)/obj/tests/faults/starve.o
STARVE_FLAGS := $(foreach name,malloc calloc realloc aligned_alloc strdup strndup,-Wl,--wrap=$(name))

$(BUILD)/tests/%_test: $(BUILD)/obj/tests/unit/%_test.o $(STARVE) $(BUILD)/obj/tests/unit.a $(INTERNALS)
	@mkdir -p $(@D)
	$(LINK) $(STARVE_FLAGS) -o $@ $^ $(PACKD_LIBS) $(shell $(PKG_CONFIG) --libs check)

# Drivers are small hosts that scenarios run. They see only what any program would.
$(DRIVERS): $(BUILD)/tests/%: $(BUILD)/obj/tests/drivers/%.o $(BUILD)/libpack.so
	@mkdir -p $(@D)
	$(LINK) -o $@ $< -L$(BUILD) -lpack -Wl,-rpath,'$$ORIGIN/..'

$(BUILD)/tests/%_fuzzer: $(BUILD)/obj/tests/fuzz/%_fuzzer.o $(INTERNALS)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(filter %.a,$^) $(PACKD_LIBS)

$(BUILD)/tests/export_record_fuzzer: $(BUILD)/obj/cli/merged/export_record.o
$(BUILD)/tests/view_fuzzer $(BUILD)/tests/frozen_fuzzer: \
	$(addprefix $(BUILD)/obj/tests/unit/,view_sample.o zip_maker.o)

# Further programs that tests need are added to `test-programs` by these.
-include $(wildcard tests/*/programs.mk)

.PHONY: test test-slow test-programs test-unit test-scenarios test-release test-sanitized \
	test-threads fuzz fuzz-replay
test-programs: all $(UNIT_TESTS) $(DRIVERS)

test:
	@$(MAKE) --no-print-directory test-programs test-unit test-scenarios MARKS='not slow'

test-slow:
	@$(MAKE) --no-print-directory test-scenarios MARKS=slow
	@$(MAKE) --no-print-directory test-sanitized test-threads fuzz-replay

# A goal for each program, so that they run side by side.
.PHONY: $(UNIT_TESTS:%=%.run)
test-unit: $(UNIT_TESTS:%=%.run)
$(UNIT_TESTS:%=%.run): %.run: %
	@output=$$($(EMULATOR) $< 2>&1); status=$$?; printf '%s\n' "$$output"; exit $$status

# Scenarios often wait, so there are more workers than cores. WORKERS=0 runs them in one process.
WORKERS ?= $(shell echo $$(($(CORES) * 2)))
SCENARIOS ?= tests/scenarios
PYTEST = $(PYTHON) -B -m pytest -q -c tests/pytest.ini -n $(WORKERS)
test-scenarios: test-programs
	PACK_BUILD=$(abspath $(BUILD)) PACK_SANITIZE=$(SANITIZE) PACK_PORTABLE=$(filter-out 0,$(PORTABLE)) \
		$(PYTEST) -rfE$(if $(SANITIZE),,s) $(if $(MARKS),-m '$(MARKS)') $(SCENARIOS) $(PYTEST_FLAGS)

test-release:
	@$(MAKE) --no-print-directory test-scenarios MARKS=release

test-sanitized:
	$(MAKE) BUILD=$(BUILD)/asan SANITIZE=address,undefined CFLAGS='-O1 -g' test-unit test-scenarios

test-threads:
	$(MAKE) BUILD=$(BUILD)/tsan SANITIZE=thread CFLAGS='-O1 -g' MARKS=threads test-scenarios

# `make fuzz FUZZERS=zip` explores with one. What it finds, and its log, stay under $(BUILD)/fuzz.
# `make fuzz-replay` only runs the inputs that it has: those, and tests/fuzz/corpus.
fuzz fuzz-replay:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang SANITIZE=address,undefined,fuzzer-no-link CFLAGS='-O1 -g' \
		FUZZ_FLAGS='$(if $(filter fuzz,$@),-max_total_time=$(FUZZ_SECONDS),-runs=0)' run-fuzzers

.PHONY: run-fuzzers $(FUZZERS:%=%.fuzz)
run-fuzzers: $(FUZZERS:%=%.fuzz)
$(FUZZERS:%=%.fuzz): %.fuzz: $(BUILD)/tests/%_fuzzer
	@mkdir -p $(BUILD)/corpus/$*
	@$< $(FUZZ_FLAGS) -timeout=20 -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* tests/fuzz/corpus/$* \
		>$(BUILD)/$*.log 2>&1 || { tail -n 100 $(BUILD)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/$*.log)"

tree_files = $(shell find .ci cli daemon libpack packaging packs tests -type f $(1) 2>/dev/null | sort)
LINT_C ?= $(call tree_files,-name '*.[ch]')

.PHONY: format lint lint-layers lint-format lint-tidy lint-scripts lint-man
format:
	clang-format -i $(LINT_C)

lint: lint-layers lint-format lint-tidy lint-scripts lint-man

lint-layers:
	$(PYTHON) -B tests/lint/layers.py

lint-format:
	clang-format --dry-run --Werror $(LINT_C)

lint-tidy:
	printf '%s\n' $(filter %.c,$(LINT_C)) | xargs -P $(CORES) -I {} \
		clang-tidy --quiet {} -- $(LANGUAGE) -DPACKD_FOLDER='""' -fno-caret-diagnostics

lint-scripts:
	shellcheck $(call tree_files,\( -name '*.sh' -o -name '*.bash' -o -path .ci/run \))
	flake8 $(call tree_files,-name '*.py')
	mypy --strict --cache-dir=$(BUILD)/mypy $(filter-out tests/scenarios/% tests/conformance/generate.py,$(call tree_files,-name '*.py'))

lint-man:
	mandoc -Tlint -Wwarning man/*.[1-8]
