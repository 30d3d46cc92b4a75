# kpad. The README and docs/contributing.md describe the targets.

VERSION := $(shell cat VERSION)
BUILD   ?= build
PYTHON  ?= /usr/bin/python3
PKGS    ?= $(notdir $(wildcard pkg/*))
PREFIX  ?= /usr/local
KPAD    ?= $(BUILD)/kpad
MINUTES ?= 30
SIZE    ?= 1000
# Each has a control plane of its own, and mostly waits.
WORKERS ?= 6
FUZZ_SECONDS ?= 600
# Release 0.2.0, whose tests `make compat` runs, and from which it upgrades.
LAST_RELEASE := a05b471
LAST_KPAD    := $(BUILD)/$(LAST_RELEASE)/build/kpad
ARCH    ?= $(shell dpkg --print-architecture)

# The harness runs $(KPAD). hack/setup.sh puts programs in the cache.
export KPAD LAST_KPAD
export PATH := $(PATH):$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kpad/bin

CFLAGS    ?= -O2 -g
WARNINGS  := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla -Werror
HARDENING := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 -fstack-protector-strong -fstack-clash-protection -fPIE
SANITIZE  := -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
# Expanded when it is used, since the set-up may have to install pkg-config first.
GLIB       = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I glib-2.0))
# Without contraction, averages round as Knative's do on every processor.
COMMON    := -std=gnu17 -ffp-contract=off -D_GNU_SOURCE -DKPAD_VERSION='"$(VERSION)"' -Ipkg -I$(BUILD)/gen $(CPPFLAGS)
LINK      := -pie -Wl,-z,relro,-z,now,-z,noexecstack,--build-id,--as-needed $(LDFLAGS)
LDLIBS    := -lcurl -lcjson -lcsv -lyaml -lssl -lcrypto -lev -lwslay -lhttp_parser -lprotobuf-c -lglib-2.0 -lm

PROTOS    := $(wildcard $(PKGS:%=pkg/%/*.proto))
GENERATED := $(PROTOS:pkg/%.proto=$(BUILD)/gen/%.pb-c.c)
PKG_SRC   := $(wildcard $(PKGS:%=pkg/%/*.c)) $(GENERATED)
CMD_SRC   := $(wildcard cmd/kpad/*.c)
UNIT      := $(patsubst test/unit/%.c,$(BUILD)/unit/%,$(wildcard test/unit/*_test.c))
FUZZERS   := $(patsubst test/fuzz/%.c,$(BUILD)/fuzzers/%,$(wildcard test/fuzz/*.c))
C_FILES   := $(wildcard $(PKGS:%=pkg/%/*.[ch]) cmd/kpad/*.[ch] test/*/*.[ch])
IMAGE_ARCHIVES = $(wildcard $(BUILD)/kpad-$(VERSION)-image-*.tar)

# A second make, so that nothing is compiled before the set-up is done. It uses every core unless -j was given.
AFTER_SETUP = $(MAKE) --no-print-directory --silent $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all setup demo test unit e2e compat compat-upgrade soak bench fuzz fuzz-short lint lint-c lint-scripts \
	format install dist image push clean

all: $(BUILD)/kpad

$(BUILD)/gen/%.pb-c.c: pkg/%.proto
	@mkdir -p $(BUILD)/gen
	protoc-c -Ipkg --c_out=$(BUILD)/gen $<

# $(call flavour,NAME,COMPILER AND FLAGS) builds objects and libkpad.a under $(BUILD)/NAME.
define flavour
$(BUILD)/$(1)/%.o: %.c VERSION | $(GENERATED)
	@mkdir -p $$(@D)
	$(2) $(COMMON) $$(GLIB) $(WARNINGS) -MMD -MP -c $$< -o $$@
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

$(BUILD)/unit/%: $(BUILD)/checked/test/unit/%.o $(BUILD)/checked/libkpad.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $^ -lcmocka $(LDLIBS) -o $@

$(BUILD)/fuzzers/%: $(BUILD)/fuzzing/test/fuzz/%.o $(BUILD)/fuzzing/libkpad.a
	@mkdir -p $(@D)
	clang $(SANITIZE) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

setup:
	@hack/setup.sh build

demo:
	@hack/setup.sh demo $(if $(filter advise all,$(STORY)),prometheus)
	@+$(AFTER_SETUP) $(KPAD)
	@$(PYTHON) hack/demo.py $(STORY)

# The end-to-end tests run under the sanitizers. Memory caps and the crash report show only without them.
CHECKED       := $(BUILD)/kpad-checked
RELEASE_TESTS := test/e2e/test_limits.py

test:
	@hack/setup.sh test
	@echo "Building kpad and its tests"
	@+$(AFTER_SETUP) $(KPAD) $(CHECKED) $(UNIT)
	@$(MAKE) --no-print-directory unit
	@$(MAKE) --no-print-directory e2e KPAD=$(CHECKED)
	@$(MAKE) --no-print-directory e2e TESTS=$(RELEASE_TESTS) WORKERS=2
	@echo "PASS: $(words $(UNIT)) unit test programs and the end-to-end tests"

unit: $(UNIT)
	@set -e; for test in $^; do $(RUN) $$test; done

e2e: $(KPAD)
	$(PYTHON) -m pytest --numprocesses $(WORKERS) $(or $(TESTS),test/e2e)

# The tests bring their own manifests and manual, and meet the new binary and the version that it states.
compat: $(if $(TESTS),,compat-upgrade)
	@hack/setup.sh test
	@+$(AFTER_SETUP) $(KPAD)
	@rm -rf $(BUILD)/compat && mkdir -p $(BUILD)/compat
	git archive --output=$(BUILD)/compat/release.tar $(LAST_RELEASE)
	@cd $(BUILD)/compat && tar -xf release.tar && cp "$(CURDIR)/VERSION" .
	cd $(BUILD)/compat && KPAD="$(abspath $(KPAD))" PYTHONPATH="$(CURDIR)/test/compat" \
		$(PYTHON) -m pytest -p corrected -rfEx --numprocesses $(WORKERS) $(or $(TESTS),test/e2e)

$(LAST_KPAD):
	@mkdir -p $(BUILD)/$(LAST_RELEASE)
	git archive --output=$(BUILD)/$(LAST_RELEASE)/release.tar $(LAST_RELEASE)
	cd $(BUILD)/$(LAST_RELEASE) && tar -xf release.tar && $(MAKE) BUILD=build

compat-upgrade:
	@hack/setup.sh test
	@+$(AFTER_SETUP) $(KPAD) $(LAST_KPAD)
	$(PYTHON) -m pytest --numprocesses $(WORKERS) test/e2e/test_upgrade.py

soak:
	@hack/setup.sh test
	@+$(AFTER_SETUP) $(KPAD)
	PYTHONPATH=test $(PYTHON) test/soak/soak.py --minutes $(MINUTES)

bench:
	@hack/setup.sh demo
	@+$(AFTER_SETUP) $(KPAD)
	PYTHONPATH=test $(PYTHON) -m bench --size $(SIZE) $(OTHER:%=--other %) $(CHURN:%=--churn %) \
		--output $(BUILD)/bench/$(SIZE).json

# $(call run_fuzzers,FOLDER,FLAGS) keeps new inputs and failures in $(BUILD)/FOLDER, and leaves the seeds as they are.
define run_fuzzers
@hack/setup.sh fuzz
@+$(AFTER_SETUP) $(FUZZERS)
@set -e; for name in $(or $(FUZZER),$(notdir $(FUZZERS))); do \
	echo "fuzz $$name"; found=$(BUILD)/$(1)/$$name; mkdir -p $$found; \
	$(BUILD)/fuzzers/$$name $(2) -timeout=20 -artifact_prefix=$$found- $$found test/fuzz/corpus/$$name \
		>$$found.log 2>&1 || { tail -n 60 $$found.log; exit 1; }; \
done
endef

fuzz:
	$(call run_fuzzers,fuzz,-max_total_time=$(FUZZ_SECONDS))

fuzz-short:
	@rm -rf $(BUILD)/fuzz-short
	$(call run_fuzzers,fuzz-short,-seed=1 -runs=20000 -max_total_time=10)

lint:
	@hack/setup.sh lint
	@+$(AFTER_SETUP) --keep-going --output-sync lint-c lint-scripts
	@echo "PASS: lint"

# The object stands for the headers that the file includes.
$(BUILD)/tidy/%.ok: $(BUILD)/checked/%.o .clang-tidy
	@mkdir -p $(@D)
	clang-tidy --quiet $*.c -- $(COMMON) $(GLIB) -fno-caret-diagnostics
	@touch $@

lint-c: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES))) $(BUILD)/release/libkpad.a
	clang-format --dry-run --Werror $(C_FILES)
	hack/check-layers.sh $(BUILD)/release/pkg

lint-scripts:
	shellcheck .ci/run hack/*.sh deploy/*.sh cmd/kpad/completion/kpad.bash cmd/kpad/completion/kubectl_complete-kpad
	ruff check --quiet hack test
	ruff format --quiet --check hack test
	$(PYTHON) -m mypy --strict --no-error-summary hack $(wildcard test/harness test/bench test/soak test/compat)

# Prometheus reads rules only as a bare file, and Kustomize cannot put such a file into an object.
deploy/monitoring/prometheus-rule.yaml: deploy/monitoring/alerts.yaml
	sed -i '/^spec:/q' $@
	sed -n '/^groups:/,$$s/^./  &/p' $< >>$@

format: deploy/monitoring/prometheus-rule.yaml
	clang-format -i $(C_FILES)
	ruff format --quiet hack test

install: $(BUILD)/kpad
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/bin/kpad"
	ln -sf kpad "$(DESTDIR)$(PREFIX)/bin/kubectl-kpad"
	install -m 755 cmd/kpad/completion/kubectl_complete-kpad "$(DESTDIR)$(PREFIX)/bin"
	install -D -m 644 cmd/kpad/completion/kpad.bash "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/kpad"
	install -D -m 644 cmd/kpad/completion/kpad.zsh "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_kpad"
	install -D -m 644 docs/kpad.1 "$(DESTDIR)$(PREFIX)/share/man/man1/kpad.1"

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=kpad-$(VERSION)/ --output=$(BUILD)/kpad-$(VERSION).tar.gz HEAD

image:
	@hack/setup.sh image
	@mkdir -p $(BUILD)
	buildah build --platform linux/$(ARCH) $(BASE:%=--build-arg BASE=%) \
		--label org.opencontainers.image.version=$(VERSION) --tag localhost/kpad:$(VERSION)-$(ARCH) .
	buildah push localhost/kpad:$(VERSION)-$(ARCH) oci-archive:$(BUILD)/kpad-$(VERSION)-image-$(ARCH).tar

# One name for all the architectures that `make image` has left in $(BUILD).
push:
	$(if $(IMAGE),,$(error name the image, as in: make push IMAGE=registry.example.com/kpad:$(VERSION)))
	$(if $(IMAGE_ARCHIVES),,$(error $(BUILD) has no image of version $(VERSION); run make image first))
	@hack/setup.sh image
	set -e; list=$$(buildah manifest create localhost/kpad-list:$$$$); trap 'buildah manifest rm $$list' EXIT; \
	for archive in $(IMAGE_ARCHIVES); do buildah manifest add $$list oci-archive:$$archive; done; \
	buildah manifest push --all $$list "docker://$(IMAGE)"

clean:
	rm -rf $(BUILD)
