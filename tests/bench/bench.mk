# The benchmark. See docs/performance.md.

BENCH_OBJECTS := $(filter-out %/empty.o,$(call objects,tests/bench))

$(BUILD)/bench/measure: $(BENCH_OBJECTS) $(BUILD)/libpack.so
	@mkdir -p $(@D)
	$(LINK) -o $@ $(BENCH_OBJECTS) -L$(BUILD) -lpack -Wl,-rpath,'$$ORIGIN/..' -lphysfs -ldeflate

$(BUILD)/bench/empty: tests/bench/empty.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $<

.PHONY: bench bench-smoke
bench bench-smoke: all $(BUILD)/bench/measure $(BUILD)/bench/empty
	$(PYTHON) -B tests/bench/bench.py $(BUILD) $(if $(filter bench-smoke,$@),--smoke) $(BENCH_FLAGS)
