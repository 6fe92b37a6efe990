# Builds for other systems, and as much testing of them as Linux allows. See docs/installing.md.
# Each has a folder under $(BUILD). A library that building needs comes in by its line in
# packaging/debian-packages.

CROSS_TARGETS := x86_64-freebsd x86_64-netbsd x86_64-linux-musl
# Debian's name for each machine, then those of its compiler and its emulator.
EMULATED := s390x i386
s390x_TOOLS := s390x-linux-gnu qemu-s390x
i386_TOOLS := i686-linux-gnu qemu-i386

RPATH_LINK := -Wl,-rpath-link,
SYSROOT_SCRIPT := tests/portability/sysroot.sh
SYSROOTS := $(abspath $(BUILD))/sysroots
# A plugin for another machine must not get into packs/.
FOREIGN_MAKE = $(MAKE) --no-print-directory WERROR=-Werror BUILT_IN= SAMPLE_PLUGINS=

.PHONY: test-portable cross $(CROSS_TARGETS:%=cross-%) every-source test-emulated \
	$(EMULATED:%=test-emulated-%) emulated-tests lint-portable

test-portable:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/portable PORTABLE=1 CFLAGS='-O1 -g' test

# ---- Compiled and linked, but not run ----

cross: $(CROSS_TARGETS:%=cross-%)

every-source: all $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out libpack/examples/%,\
	$(shell find cli daemon libpack -name '*.c')))

# zig's cache of each system's C library.
cross-%: export ZIG_GLOBAL_CACHE_DIR = $(SYSROOTS)/zig
cross-%: export ZIG_LOCAL_CACHE_DIR = $(SYSROOTS)/zig

$(CROSS_TARGETS:%=cross-%): cross-%:
	@$(SYSROOT_SCRIPT) stubs $* $(SYSROOTS)/$*
	+@PKG_CONFIG_SYSROOT_DIR=$(SYSROOTS)/$* $(FOREIGN_MAKE) BUILD=$(BUILD)/cross/$* \
		CC='zig cc -target $*' CFLAGS='-O0 -g0 -fno-sanitize=undefined' LOCALBASE=$(SYSROOTS)/$*/usr \
		CPPFLAGS='$(if $(findstring musl,$*),-isystem $(SYSROOTS)/$*/usr/include)' \
		LDFLAGS='-L$(SYSROOTS)/$*/usr/lib' every-source
	@echo '$*: compiled and linked'

# ---- Run under qemu-user ----

test-emulated: $(EMULATED:%=test-emulated-%)

$(SYSROOTS)/%/unpacked: packaging/debian-packages $(SYSROOT_SCRIPT)
	@$(SYSROOT_SCRIPT) debian $* $(@D)
	@touch $@

$(EMULATED:%=test-emulated-%): test-emulated-%: $(SYSROOTS)/%/unpacked
	+@PKG_CONFIG_SYSROOT_DIR=$(SYSROOTS)/$* PKG_CONFIG_LIBDIR=$(SYSROOTS)/$*/usr/lib/$*-linux-gnu/pkgconfig \
		CK_EXCLUDE_TAGS=scale $(FOREIGN_MAKE) BUILD=$(BUILD)/emulated/$* \
		CC=$(firstword $($*_TOOLS))-gcc OBJCOPY=$(firstword $($*_TOOLS))-objcopy CFLAGS='-O1 -Wno-psabi' \
		CPPFLAGS='$(addprefix -idirafter $(SYSROOTS)/$*/usr/include/,. $*-linux-gnu)' \
		LDFLAGS='$(foreach top,lib usr/lib,$(addsuffix $(SYSROOTS)/$*/$(top)/$*-linux-gnu,-L $(RPATH_LINK)))' \
		EMULATOR='$(lastword $($*_TOOLS)) -L $(SYSROOTS)/$*' emulated-tests

$(BUILD)/obj/tests/unit/%_property_test.o: OBJECT_FLAGS += $(if $(EMULATOR),-DFIRST_BATCH_ONLY)

# The programs under their own names, as scripts that start the emulator. packctl finds that packd.
$(BUILD)/bin/%: $(BUILD)/%
	@mkdir -p $(@D)
	cp $< $@.elf
	printf '#!/bin/sh\nexec %s -0 "$$0" %s.elf "$$@"\n' '$(EMULATOR)' '$(abspath $@)' >$@
	chmod +x $@

emulated-tests: test-unit $(BUILD)/bin/packd $(BUILD)/bin/packctl
	PACK_BUILD=$(abspath $(BUILD))/bin $(PYTEST) -m 'emulated and not packaging' $(SCENARIOS)

# ---- Keeping it so ----

lint: lint-portable
lint-portable:
	$(PYTHON) -B tests/lint/portable.py
