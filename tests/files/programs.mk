# PhysicsFS is a second opinion on overlays, and is linked into nothing else.

$(BUILD)/tests/physfs_peer: $(BUILD)/obj/tests/files/physfs_peer.o
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lphysfs

test-programs: $(BUILD)/tests/physfs_peer

# These objects come after the archives that they need, so the archives come again.
$(BUILD)/tests/view_fuzzer: $(addprefix $(BUILD)/obj/tests/unit/,view_sample.o zip_maker.o)
$(BUILD)/tests/view_fuzzer: PACKD_LIBS := $(INTERNALS) $(PACKD_LIBS)

$(BUILD)/tests/view_test: $(BUILD)/obj/tests/plugins/starve.o
$(BUILD)/tests/view_test: TEST_LIBS = $(STARVED_FLAGS)
