# `make` builds everything into $(BUILD), where it runs. README.md has the other targets.

ifneq ($(word 2,$(MAKECMDGOALS)),)

# Several goals are made in turn, so that in `make deps test` or `make clean all` nothing compiles
# too early.
.PHONY: $(MAKECMDGOALS) in-turn
$(sort $(MAKECMDGOALS)): in-turn
	@:
in-turn:
	@for goal in $(MAKECMDGOALS); do \
		$(MAKE) --no-print-directory $$goal GOALS='$(MAKECMDGOALS)' || exit; done

else

# One goal is made on all cores, unless -j was given here or to a make above.
CORES := $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
ifeq ($(filter -j%,$(MAKEFLAGS) $(shell echo "$$MAKEFLAGS")),)
MAKEFLAGS += -j$(CORES)
endif

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin

# Only some shells expand the ~ in PREFIX=~/.local.
from_home = $(if $(filter ~ ~/%,$(firstword $(1))),$(subst <~,$(HOME),<$(1)),$(1))
override PREFIX := $(call from_home,$(PREFIX:%/=%))
override BINDIR := $(call from_home,$(BINDIR))

VERSION := $(shell sed -n 's/^.define PACK_VERSION "\(.*\)"/\1/p' libpack/pack.h)
SONAME := libpack.so.1

include packaging/system.mk

# WERROR=-Werror is for CI: a newer compiler's new warning must not stop a user's build.
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wformat=2 -Wno-format-truncation -Wno-unknown-warning-option $(WERROR)
LANGUAGE := -std=c11 $(SYSTEM_FLAGS) -I.
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZER) -pthread -MMD -MP $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZER) -pthread $(CFLAGS) -Wl,--as-needed $(LDFLAGS) $(SYSTEM_LDFLAGS)

LIBPACK_LIBS := -lcjson -ldeflate -lz -lutf8proc $(SYSTEM_LIBS)
PACKD_LIBS := -lpicosat -lhogweed -lnettle $(INOTIFY_LIBS) $(LIBPACK_LIBS)

# Loading shared libraries is most of a short command's time, so the programs take these in whole
# where they come as archives. Packagers can turn that off with BUILT_IN=.
BUILT_IN ?= deflate z utf8proc picosat
archive_of = $(filter /%,$(shell $(CC) $(LDFLAGS) -print-file-name=lib$(1:-l%=%).a))
built_in = $(foreach flag,$(1),$(or $(if $(filter $(BUILT_IN:%=-l%),$(flag)),$(call archive_of,$(flag))),$(flag)))

sources = $(sort $(wildcard $(addsuffix /*.c,$(1))))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources,$(1)))

COMMON_OBJECTS := $(call objects,$(addprefix libpack/,common zip os))
# Only programs watch files and set a locale, and libpack keeps no global state.
PACKD_ONLY := $(addprefix $(BUILD)/obj/libpack/os/,watch.o locale.o thread.o)
LIBPACK_OBJECTS := $(filter-out $(PACKD_ONLY),$(COMMON_OBJECTS)) \
	$(call objects,$(addprefix libpack/,client view plugin extension))
DAEMON_OBJECTS := $(call objects,daemon/* daemon/*/* daemon/*/*/*)
CLI_OBJECTS := $(filter-out $(BUILD)/obj/cli/mount/% $(BUILD)/obj/cli/fetch/%,$(call objects,cli cli/*))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

all: $(BUILD)/packd $(BUILD)/packctl $(BUILD)/libpack.so $(BUILD)/libpack.a

$(BUILD)/obj/%.o: %.c $(BUILD)/system
	@mkdir -p $(@D)
	$(COMPILE) $(OBJECT_FLAGS) -c -o $@ $<

$(BUILD)/obj/libpack/%.o: OBJECT_FLAGS = -fPIC -fno-semantic-interposition

# What depends on a setting is made again when that changes. libpack looks for packd in BINDIR.
$(BUILD)/obj/libpack/client/start.o: OBJECT_FLAGS += -DPACKD_FOLDER='"$(BINDIR)"'
$(BUILD)/obj/libpack/client/start.o: $(BUILD)/bindir
$(BUILD)/packd $(BUILD)/packctl: $(BUILD)/built-in
$(BUILD)/bindir: SETTING = $(BINDIR)
$(BUILD)/built-in: SETTING = $(BUILT_IN)
$(BUILD)/system: SETTING = $(SYSTEM_FLAGS)
$(BUILD)/bindir $(BUILD)/built-in $(BUILD)/system: FORCE
	@mkdir -p $(@D)
	@echo '$(SETTING)' | cmp -s - $@ || echo '$(SETTING)' > $@
.PHONY: FORCE

# packd loads libarchive only when it needs it, by the name that linking it would have recorded.
LIBARCHIVE_SONAME ?= $(shell objdump -p "$$($(CC) $(LDFLAGS) -print-file-name=libarchive.so)" \
	2>/dev/null | sed -n 's/^ *SONAME *//p')
$(BUILD)/obj/daemon/store/archive/libarchive.o: OBJECT_FLAGS = $(LIBARCHIVE_SONAME:%=-DLIBARCHIVE_SONAME='"%"')

# All of packd but main(), which tests and fuzzers link too.
$(BUILD)/obj/packd.a: $(DAEMON_OBJECTS) $(COMMON_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/packd: $(BUILD)/obj/daemon/main.o $(BUILD)/obj/packd.a
	$(LINK) -o $@ $(filter %.o %.a,$^) $(call built_in,$(PACKD_LIBS)) $(LDLIBS)

$(BUILD)/$(SONAME): $(LIBPACK_OBJECTS) libpack/libpack.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=libpack/libpack.map -o $@ \
		$(LIBPACK_OBJECTS) $(LIBPACK_LIBS) $(LDLIBS)

$(BUILD)/libpack.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# One object with only the listed symbols global, so that the rest cannot clash with a host's.
$(BUILD)/libpack.a: $(LIBPACK_OBJECTS) libpack/libpack.map
	sed -n 's/^[[:space:]]*\(pack_[a-z0-9_]*\);$$/\1/p' libpack/libpack.map > $(BUILD)/obj/exports
	$(CC) -r -nostdlib -o $(BUILD)/obj/libpack.o $(LIBPACK_OBJECTS)
	$(OBJCOPY) --keep-global-symbols=$(BUILD)/obj/exports $(BUILD)/obj/libpack.o
	rm -f $@
	$(AR) qcs $@ $(BUILD)/obj/libpack.o

$(BUILD)/packctl: $(CLI_OBJECTS) $(LIBPACK_OBJECTS)
	$(LINK) -o $@ $(filter %.o %.a,$^) $(call built_in,$(LIBPACK_LIBS)) $(LDLIBS)

clean:
	rm -rf $(BUILD)

include cli/mount/helpers.mk cli/fetch/fetch.mk
-include libpack/examples/examples.mk packaging/packaging.mk tests/tests.mk tests/bench/bench.mk \
	tests/portability/portability.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

endif
