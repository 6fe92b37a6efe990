# A host for plugins. Scenarios compile probe.c themselves.

$(BUILD)/tests/plugin_host: $(BUILD)/obj/tests/plugins/host.o $(STARVE) $(BUILD)/libpack.a
	@mkdir -p $(@D)
	$(LINK) $(STARVE_FLAGS) -o $@ $^ $(LIBPACK_LIBS)

test-programs: $(BUILD)/tests/plugin_host
