# Programs whose Nth allocation can be made to fail. Scenarios compile probe.c themselves.

STARVED := $(BUILD)/obj/tests/plugins/starve.o
STARVED_FLAGS := $(foreach name,malloc calloc realloc aligned_alloc strdup strndup,-Wl,--wrap=$(name))

$(BUILD)/tests/extension_test: $(STARVED)
$(BUILD)/tests/extension_test: TEST_LIBS = $(STARVED_FLAGS)

$(BUILD)/tests/plugin_host: $(BUILD)/obj/tests/plugins/host.o $(STARVED) $(BUILD)/libpack.a
	@mkdir -p $(@D)
	$(LINK) $(STARVED_FLAGS) -o $@ $^ $(LIBPACK_LIBS)

test-programs: $(BUILD)/tests/plugin_host
