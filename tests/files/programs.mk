# PhysicsFS as a second opinion on overlays, and as a game.

$(BUILD)/tests/physfs_peer: $(BUILD)/obj/tests/files/physfs_peer.o
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lphysfs

$(BUILD)/tests/physfs_shell: $(BUILD)/obj/tests/files/physfs_shell.o $(BUILD)/libpack.so
	@mkdir -p $(@D)
	$(LINK) -o $@ $< -L$(BUILD) -lpack -Wl,-rpath,'$$ORIGIN/..' -lphysfs

test-programs: $(BUILD)/tests/physfs_peer $(BUILD)/tests/physfs_shell
