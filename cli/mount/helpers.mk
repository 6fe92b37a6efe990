# What needs libfuse3 or PhysicsFS, and is left out where pkg-config does not find them.

HAS_FUSE ?= $(shell $(PKG_CONFIG) --exists fuse3 2>/dev/null && echo yes)
HAS_PHYSFS ?= $(shell $(PKG_CONFIG) --exists physfs 2>/dev/null && echo yes)
TREE_HELPERS := $(if $(HAS_FUSE),$(BUILD)/packctl-mount) $(if $(HAS_PHYSFS),$(BUILD)/libpack-physfs.so)
all install: $(TREE_HELPERS)

$(BUILD)/packctl-mount: $(call objects,cli/mount) $(BUILD)/obj/libpack/os/watch.o $(LIBPACK_OBJECTS) \
		$(addprefix $(BUILD)/obj/cli/merged/,base.o tree.o mount_record.o)
	$(LINK) -o $@ $^ -lfuse3 $(INOTIFY_LIBS) $(LIBPACK_LIBS) $(LDLIBS)

# It has libpack inside, hidden, so that it needs no search path and cannot clash with a game's.
$(BUILD)/libpack-physfs.so: $(call objects,libpack/physfs) $(LIBPACK_OBJECTS) libpack/physfs/preload.map
	$(LINK) -shared -Wl,--version-script=libpack/physfs/preload.map -o $@ $(filter %.o,$^) \
		-lphysfs $(LIBPACK_LIBS) $(LDLIBS)
