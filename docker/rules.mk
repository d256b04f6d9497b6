# make install, make uninstall   under PREFIX, staged in DESTDIR if that is given
# make dist                      a source archive of the last commit
# make image-tree                the files of the container image
# make deploy-test               tests all of these, the manifests and the clients

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/hinged
UNITDIR ?= $(PREFIX)/lib/systemd/system
IMAGE_TREE ?= $(BUILD)/image
ARCHIVE := build/hinged-$(VERSION).tar.gz

DOCUMENTS := $(wildcard README.md docs/*.*) openapi.yaml config/hinged.conf
FILL_IN = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@BINDIR@|$(BINDIR)|' -e 's|@DOCDIR@|$(DOCDIR)|'

.PHONY: install uninstall dist image-tree

# EMULATOR runs a binary that was built for another processor.
$(BUILD)/options.roff: $(BUILD)/hinged docker/install/options.awk
	@$(EMULATOR) $< --help >$(BUILD)/help.txt
	@awk -f docker/install/options.awk $(BUILD)/help.txt >$@

install: $(BUILD)/hinged $(BUILD)/options.roff
	install -D $< "$(DESTDIR)$(BINDIR)/hinged"
	$(FILL_IN) -e '/@OPTIONS@/{r $(BUILD)/options.roff' -e 'd}' docker/install/hinged.1.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(MANDIR)/man1/hinged.1"
	$(FILL_IN) docker/install/hinged.service.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/hinged.service"
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" $(filter-out docs/%,$(DOCUMENTS))
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/docs" $(filter docs/%,$(DOCUMENTS))

# Models and settings stay.
uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/hinged" "$(DESTDIR)$(MANDIR)/man1/hinged.1" \
		"$(DESTDIR)$(UNITDIR)/hinged.service" \
		$(patsubst %,"$(DESTDIR)$(DOCDIR)/%",$(DOCUMENTS:config/%=%))
	for folder in "$(DESTDIR)$(DOCDIR)/docs" "$(DESTDIR)$(DOCDIR)"; do \
		[ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done

dist:
	@[ -e .git ] || { echo "make dist packs the last commit, so it needs a git clone." >&2; exit 1; }
	@mkdir -p build
	git archive --prefix=hinged-$(VERSION)/ -o $(ARCHIVE) HEAD

# Only the default folder is cleared first: one that was named must not exist yet.
image-tree: $(BUILD)/hinged
	@rm -rf $(BUILD)/image
	docker/image-tree.sh $< "$(IMAGE_TREE)"

# What the tests need is kept under build/deploy. One that lacks a program skips, and says which.
DEPLOY := build/deploy
DEPLOY_PACKAGES := bubblewrap ccache g++-aarch64-linux-gnu git golang-go haproxy iproute2 mandoc \
	python3-requests qemu-user strace systemd
conda_cluster := docker-compose=5 etcd kubernetes-client=1.34 kubernetes-server=1.34
conda_triton := python=3.12 tritonclient geventhttpclient
DEPLOY_NEEDS := $(patsubst %,$(DEPLOY)/%/.done,cluster triton client arm64)

$(DEPLOY)/.packages: docker/rules.mk | build/.test-packages
	@.ci/need $(DEPLOY_PACKAGES) && mkdir -p $(@D) && touch $@

$(DEPLOY)/cluster/.done $(DEPLOY)/triton/.done: $(DEPLOY)/%/.done:
	-rm -rf $(@D) && micromamba create -q -y -p $(abspath $(@D)) --override-channels \
		-c conda-forge $(conda_$*) && touch $@
$(DEPLOY)/triton/.done: | $(DEPLOY)/cluster/.done

$(DEPLOY)/client/.done: tests/deploy/client/package.json tests/deploy/client/package-lock.json
	@mkdir -p $(@D) && cp $^ $(@D)
	-cd $(@D) && npm ci --ignore-scripts && touch .done

# This stamp lists what was unpacked, so that it is done again only when the list changes.
ARM64_PACKAGES := $(filter-out gcc g++,$(BUILD_PACKAGES)) check
ifneq ($(file <$(DEPLOY)/arm64/.done),$(ARM64_PACKAGES))
.PHONY: $(DEPLOY)/arm64/.done
endif
$(DEPLOY)/arm64/.done: | $(DEPLOY)/.packages
	-rm -f $@ && tests/deploy/sysroot.sh $(@D) $(ARM64_PACKAGES) && echo $(ARM64_PACKAGES) >$@

.PHONY: deploy-test
deploy-test: image-tree $(DEPLOY)/.packages $(DEPLOY_NEEDS)
	HINGED_BINARY=$(abspath $(BUILD)/hinged) HINGED_IMAGE_TREE=$(abspath $(IMAGE_TREE)) \
		PYTHONPATH=tests/http PATH="$(abspath $(DEPLOY))/cluster/bin:$$PATH" tests/deploy/isolate.sh \
		$(PYTHON) -m pytest -q -rs -p no:cacheprovider $(or $(PYTEST),tests/deploy)
