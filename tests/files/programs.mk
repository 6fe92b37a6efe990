# PhysicsFS as a second opinion on overlays, and as a game.

$(BUILD)/tests/physfs_peer: $(BUILD)/obj/tests/files/physfs_peer.o
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lphysfs

$(BUILD)/tests/physfs_shell: $(BUILD)/obj/tests/files/physfs_shell.o $(BUILD)/libpack.so
	@mkdir -p $(@D)
	$(LINK) -o $@ $< -L$(BUILD) -lpack -Wl,-rpath,'$$ORIGIN/..' -lphysfs

test-programs: $(BUILD)/tests/physfs_peer $(BUILD)/tests/physfs_shell

$(BUILD)/tests/export_record_fuzzer: $(BUILD)/obj/cli/merged/export_record.o
$(BUILD)/tests/export_record_fuzzer: PACKD_LIBS := $(INTERNALS) $(PACKD_LIBS)

# These objects come after the archives that they need, so the archives come again.
$(BUILD)/tests/view_fuzzer $(BUILD)/tests/frozen_fuzzer: \
	$(addprefix $(BUILD)/obj/tests/unit/,view_sample.o zip_maker.o)
$(BUILD)/tests/view_fuzzer $(BUILD)/tests/frozen_fuzzer: PACKD_LIBS := $(INTERNALS) $(PACKD_LIBS)

$(BUILD)/tests/view_test $(BUILD)/tests/frozen_property_test: $(BUILD)/obj/tests/plugins/starve.o
$(BUILD)/tests/view_test $(BUILD)/tests/frozen_property_test: TEST_LIBS = $(STARVED_FLAGS)
