# kpad. The README and docs/contributing.md describe the targets.

VERSION := $(shell cat VERSION)
BUILD   ?= build
PYTHON  ?= /usr/bin/python3
PKGS    ?= $(notdir $(wildcard pkg/*))

CFLAGS    ?= -O2 -g
WARNINGS  := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla -Werror
HARDENING := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 -fstack-protector-strong -fstack-clash-protection -fPIE
SANITIZE  := -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
# Without contraction, averages round as Knative's do on every processor.
COMMON    := -std=gnu17 -ffp-contract=off -D_GNU_SOURCE -DKPAD_VERSION='"$(VERSION)"' -Ipkg -I$(BUILD)/gen $(CPPFLAGS)
LINK      := -pie -Wl,-z,relro,-z,now,-z,noexecstack,--build-id,--as-needed $(LDFLAGS)
LDLIBS    := -lcurl -lcjson -lyaml -lssl -lcrypto -lev -lwslay -lhttp_parser -lprotobuf-c -lm

PROTOS    := $(wildcard $(PKGS:%=pkg/%/*.proto))
GENERATED := $(PROTOS:pkg/%.proto=$(BUILD)/gen/%.pb-c.c)
PKG_SRC   := $(wildcard $(PKGS:%=pkg/%/*.c)) $(GENERATED)
CMD_SRC   := $(wildcard cmd/kpad/*.c)
UNIT      := $(patsubst test/unit/%.c,$(BUILD)/unit/%,$(wildcard test/unit/*_test.c))
FUZZERS   := $(patsubst test/fuzz/%.c,$(BUILD)/fuzzers/%,$(wildcard test/fuzz/*.c))
SUPPORT   := $(filter-out %_test.c,$(wildcard test/unit/*.c))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all unit clean

all: $(BUILD)/kpad

$(BUILD)/gen/%.pb-c.c: pkg/%.proto
	@mkdir -p $(BUILD)/gen
	protoc-c -Ipkg --c_out=$(BUILD)/gen $<

# $(call flavour,NAME,COMPILER AND FLAGS) builds objects and libkpad.a under $(BUILD)/NAME.
define flavour
$(BUILD)/$(1)/%.o: %.c VERSION | $(GENERATED)
	@mkdir -p $$(@D)
	$(2) $(COMMON) $(WARNINGS) -MMD -MP -c $$< -o $$@
$(BUILD)/$(1)/libkpad.a: $(PKG_SRC:%.c=$(BUILD)/$(1)/%.o)
	@rm -f $$@
	$(AR) rcs $$@ $$^
-include $$(shell find $(BUILD)/$(1) -name '*.d' 2>/dev/null)
endef
$(eval $(call flavour,release,$(CC) $(HARDENING) $(CFLAGS)))
$(eval $(call flavour,checked,$$(CC) $$(SANITIZE)))
$(eval $(call flavour,fuzzing,clang $$(SANITIZE) -fsanitize=fuzzer-no-link))

$(BUILD)/kpad: $(CMD_SRC:%.c=$(BUILD)/release/%.o) $(BUILD)/release/libkpad.a
	$(CC) $(CFLAGS) $(LINK) $^ $(LDLIBS) -o $@

$(BUILD)/kpad-checked: $(CMD_SRC:%.c=$(BUILD)/checked/%.o) $(BUILD)/checked/libkpad.a
	$(CC) $(SANITIZE) $^ $(LDLIBS) -o $@

$(BUILD)/checked/support.a: $(SUPPORT:%.c=$(BUILD)/checked/%.o)
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/unit/%: $(BUILD)/checked/test/unit/%.o $(BUILD)/checked/support.a $(BUILD)/checked/libkpad.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $^ -lcmocka $(LDLIBS) -o $@

$(BUILD)/fuzzers/%: $(BUILD)/fuzzing/test/fuzz/%.o $(BUILD)/fuzzing/libkpad.a
	@mkdir -p $(@D)
	clang $(SANITIZE) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

unit: $(UNIT)
	@set -e; for test in $^; do $(RUN) $$test; done

clean:
	rm -rf $(BUILD)
