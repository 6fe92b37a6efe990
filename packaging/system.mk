# What the build does differently on each system. In the source, that is all in libpack/os.

TARGET := $(shell $(CC) -dumpmachine 2>/dev/null)
is_target = $(findstring -$(1),$(TARGET))

# PORTABLE=1 uses on Linux the code that other systems get.
SYSTEM_FLAGS := $(if $(filter-out 0,$(PORTABLE)),-DPACK_PORTABLE)

ifneq ($(call is_target,linux),)
# The last two give a 32-bit system large files, and dates after 2038.
SYSTEM_FLAGS += -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64
SYSTEM_LIBS := -ldl
else
# Where ports or pkgsrc install. The base system's headers come first: it may have inotify itself.
LOCALBASE ?= $(if $(call is_target,netbsd),/usr/pkg,/usr/local)
SYSTEM_FLAGS += -idirafter $(LOCALBASE)/include
SYSTEM_LDFLAGS := -L$(LOCALBASE)/lib -Wl,-rpath,$(LOCALBASE)/lib
INOTIFY_LIBS := $(shell $(CC) -E -include sys/inotify.h -x c /dev/null >/dev/null 2>&1 || echo -linotify)
endif

# Headers under the names that Debian gives them, searched last.
SYSTEM_FLAGS += -idirafter packaging/include
