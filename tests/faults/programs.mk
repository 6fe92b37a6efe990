# packd's own objects, linked with inject.c. tests/scenarios/faults.py drives it.

FAULT_WRAPPED := write pwrite64 writev fsync fdatasync rename renameat renameat2 link linkat symlinkat \
	mkdir mkdirat unlink unlinkat inotify_add_watch open64 openat64 stat64 lstat64 strdup strndup \
	clock_gettime

# Its allocator runs before a sanitizer has started, so it must not be instrumented.
$(BUILD)/obj/tests/faults/inject.o: OBJECT_FLAGS = -fno-sanitize=all -O2 $(if $(SANITIZE),-DSANITIZED)

$(BUILD)/tests/faults/packd: $(BUILD)/obj/daemon/main.o $(BUILD)/obj/tests/faults/inject.o \
		$(BUILD)/obj/packd.a
	@mkdir -p $(@D)
	$(LINK) $(FAULT_WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(PACKD_LIBS) $(LDLIBS)

# packctl writes exports itself.
$(BUILD)/tests/faults/packctl: $(CLI_OBJECTS) $(LIBPACK_OBJECTS) $(BUILD)/obj/tests/faults/inject.o
	@mkdir -p $(@D)
	$(LINK) $(FAULT_WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(INOTIFY_LIBS) $(LIBPACK_LIBS) $(LDLIBS)

test-programs: $(BUILD)/tests/faults/packd $(BUILD)/tests/faults/packctl
