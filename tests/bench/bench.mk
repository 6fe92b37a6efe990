# The benchmark. See docs/performance.md.

BENCH_OBJECTS := $(filter-out %/empty.o %/parse_json.o,$(call objects,tests/bench)) $(BUILD)/obj/libpack/os/memory.o

$(BUILD)/bench/measure: $(BENCH_OBJECTS) $(BUILD)/libpack.so
	@mkdir -p $(@D)
	$(LINK) -o $@ $(BENCH_OBJECTS) -L$(BUILD) -lpack -Wl,-rpath,'$$ORIGIN/..' -lphysfs -ldeflate -lz

$(BUILD)/bench/empty: tests/bench/empty.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $<

$(BUILD)/bench/parse_json: $(BUILD)/obj/tests/bench/parse_json.o
	@mkdir -p $(@D)
	$(LINK) -o $@ $< -lcjson

# Doomsday takes part if its library and Qt's headers are there: `make deps` leaves them out.
QT := Qt5Core Qt5Network
$(BUILD)/bench/doomsday: tests/bench/doomsday.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++14 -O2 -fPIC -w -DUNIX -DDENG2_USE_QT -DNDEBUG -o $@ $< \
		$$($(PKG_CONFIG) --cflags --libs $(QT)) -ldeng_core

ifneq ($(and $(filter bench bench-smoke,$(MAKECMDGOALS)),$(wildcard /usr/include/de/TextApp), \
	$(shell $(PKG_CONFIG) --exists $(QT) && echo yes)),)
bench bench-smoke: $(BUILD)/bench/doomsday
endif

.PHONY: bench bench-smoke
bench bench-smoke: all $(BUILD)/bench/parse_json $(BUILD)/bench/measure $(BUILD)/bench/empty
	$(PYTHON) -B tests/bench/bench.py $(BUILD) $(if $(filter bench-smoke,$@),--smoke) $(BENCH_FLAGS)
