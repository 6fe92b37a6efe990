# Getting ready, installing and shipping. See docs/installing.md.

LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/packd
ZSHDIR ?= $(DATADIR)/zsh/site-functions

# Under ~/.local, systemd, bash and fish look in the XDG data folder, and systemd never in lib/.
ifneq ($(filter %/.local %/.local/,$(lastword $(PREFIX))),)
IS_OWN_HOME := $(findstring <$(HOME:%/=%)/.local,<$(PREFIX))
XDG_DATADIR := $(if $(and $(IS_OWN_HOME),$(filter /%,$(firstword $(XDG_DATA_HOME)))),$(XDG_DATA_HOME),$(DATADIR))
UNITDIR ?= $(XDG_DATADIR)/systemd/user
endif
UNITDIR ?= $(PREFIX)/lib/systemd/user
BASHDIR ?= $(or $(XDG_DATADIR),$(DATADIR))/bash-completion/completions
FISHDIR ?= $(or $(XDG_DATADIR),$(DATADIR))/fish/vendor_completions.d

INSTALL_VARIABLES := BUILD DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR DOCDIR BASHDIR \
	ZSHDIR FISHDIR UNITDIR VERSION SONAME LIBPACK_LIBS
INSTALL_SCRIPT = $(foreach name,$(INSTALL_VARIABLES),$(name)='$(call from_home,$($(name)))') \
	packaging/install.sh

.PHONY: deps demo install uninstall dist deb

# Programs from conda-forge, which every build of this tree shares. The system's own come first.
TOOLS ?= $(CURDIR)/build/tools
export PATH := $(PATH)$(if $(findstring :$(TOOLS)/bin,$(PATH)),,:$(TOOLS)/bin)

deps:
	@TOOLS='$(TOOLS)' packaging/deps.sh $(GOALS)

demo:
	@echo 'Building in $(BUILD)/'
	@$(MAKE) --no-print-directory -s all
	@packaging/demo.sh $(BUILD)

install: $(addprefix $(BUILD)/,packd packctl $(SONAME) libpack.a)
	@$(INSTALL_SCRIPT) install

uninstall:
	@$(INSTALL_SCRIPT) uninstall

dist:
	@mkdir -p $(BUILD)
	@packaging/dist.sh packd-$(VERSION) $(BUILD)

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(abspath $(BUILD))/deb/debian/packd PREFIX=/usr BUILT_IN= \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) \
		ZSHDIR=/usr/share/zsh/vendor-completions
	@CC='$(CC)' SONAME=$(SONAME) packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)
