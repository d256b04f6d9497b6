# The page's files are built into the binary as they are.
$(BUILD)/api/resources/page.c.o: $(wildcard $(addprefix api/web/*.,html css js svg csv))

# The linters are installed under build/, so that no search for sources meets them.
WEB_LINT := build/web-lint
$(WEB_LINT)/.installed: $(wildcard api/web/lint/package*.json) api/web/lint/eslint.config.mjs \
		| lint-packages
	@command -v npm >/dev/null || .ci/need npm
	@mkdir -p $(@D) && cp $^ $(@D)
	npm ci --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel error
	@touch $@

PRETTIER := $(WEB_LINT)/node_modules/.bin/prettier --print-width 100 --log-level warn \
	'api/web/*.{js,css,html}' api/web/lint/types.d.ts

.PHONY: web-lint web-format
lint: web-lint
web-lint: $(WEB_LINT)/.installed
	$(WEB_LINT)/node_modules/.bin/eslint --config $(WEB_LINT)/eslint.config.mjs api/web/*.js
	$(WEB_LINT)/node_modules/.bin/tsc --project api/web/lint
	$(PRETTIER) --check

web-format: $(WEB_LINT)/.installed
	$(PRETTIER) --write
