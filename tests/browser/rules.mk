# `make browser-test` installs Chromium. `make test` uses one that is there, or says that it skipped.
BROWSER_TEST = HINGED_BINARY=$(abspath $(BUILD)/hinged) PYTHONPATH=tests/http \
	$(PYTHON) -m pytest -q -rs -p no:cacheprovider $(or $(PYTEST),tests/browser)

.PHONY: browser-test browser-test-if-installed
browser-test: $(BUILD)/hinged | build/.test-packages
	@.ci/need chromium chromium-driver python3-selenium
	HINGED_NEEDS_BROWSER=1 $(BROWSER_TEST)

test: browser-test-if-installed
browser-test-if-installed: override PYTEST =
browser-test-if-installed: $(BUILD)/hinged | build/.test-packages
	$(BROWSER_TEST)
