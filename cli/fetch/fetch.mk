# Only this links libcurl. Where pkg-config does not find that, only local repositories work.

HAS_CURL ?= $(shell $(PKG_CONFIG) --atleast-version=7.85 libcurl 2>/dev/null && echo yes)
all install: $(if $(HAS_CURL),$(BUILD)/packctl-fetch)

$(BUILD)/packctl-fetch: $(call objects,cli/fetch) \
		$(addprefix $(BUILD)/obj/libpack/,common/buffer.o common/io.o os/file.o)
	$(LINK) -o $@ $^ -lcurl $(LDLIBS)
