# The example hosts, and the binaries of the sample plugin packs.

EXAMPLES := $(patsubst libpack/%.c,$(BUILD)/%,$(wildcard libpack/examples/*.c))
SAMPLE_PLUGINS := $(basename $(notdir $(wildcard libpack/examples/plugins/*.c)))

$(EXAMPLES): $(BUILD)/examples/%: $(BUILD)/obj/libpack/examples/%.o $(BUILD)/libpack.so
	@mkdir -p $(@D)
	$(LINK) -o $@ $< -L$(BUILD) -lpack -Wl,-rpath,'$$ORIGIN/..' $(LDLIBS)

# Never instrumented, whatever the build: a plugin has to run in any host, with libc alone.
INSTRUMENTING := -fsanitize% -fprofile% -ftest-coverage -fcoverage% --coverage -pg
$(BUILD)/examples/plugins/%.so: libpack/examples/plugins/%.c libpack/examples/arena.h \
		$(wildcard libpack/*.h) $(BUILD)/system
	@mkdir -p $(@D)
	$(CC) -std=c11 -I. $(WARNINGS) $(CPPFLAGS) $(filter-out $(INSTRUMENTING),$(CFLAGS) $(LDFLAGS)) \
		-fPIC -shared -fvisibility=hidden -Wl,-z,defs -o $@ $<

all: $(EXAMPLES) $(SAMPLE_PLUGINS:%=$(BUILD)/examples/plugins/%.so)

# The default build keeps the binaries in packs/ current. A build elsewhere may be for another
# machine, so it only supplies one that is absent. A read-only tree is left alone.
binary_in_pack = packs/org.example.$(1).pack/bin/$(1).so
define sample_plugin_rules
all: $(call binary_in_pack,$(1))
$(call binary_in_pack,$(1)): $(if $(filter build,$(BUILD)),,|) $(BUILD)/examples/plugins/$(1).so
	@mkdir -p $$(@D)
	cp $(BUILD)/examples/plugins/$(1).so $$@
endef

ifneq ($(shell test -w packs && echo writable),)
$(foreach name,$(SAMPLE_PLUGINS),$(eval $(call sample_plugin_rules,$(name))))
endif

ifeq ($(BUILD),build)
.PHONY: clean-samples
clean: clean-samples
clean-samples:
	rm -rf $(foreach name,$(SAMPLE_PLUGINS),$(dir $(call binary_in_pack,$(name))))
endif
