# Development only. Remit itself needs none of this: `python server.py`, `python -m unittest`.
# `make tools` needs npm and micromamba. The checks also need chromium, nginx and openssl, and the
# benchmarks need wrk and ledger.

PYTHON ?= python3
TOOLS := $(CURDIR)/.tools
NODE := $(TOOLS)/npm
RUN := $(TOOLS)/python/bin/python -m

export PATH := $(TOOLS)/python/bin:$(TOOLS)/programs/bin:$(PATH)
export AWS_ACCESS_KEY_ID := testing
export AWS_SECRET_ACCESS_KEY := testing
export AWS_EC2_METADATA_DISABLED := true

.PHONY: test test-newest lint format docs tools checks conformance clients browser phone aws \
	deploy install crashes soak simulate scores bench

test:
	$(PYTHON) -S -m unittest

test-newest: $(TOOLS)/newest
	$(TOOLS)/newest/bin/python -S -m unittest

lint: tools
	ruff check .
	ruff format --check .
	mypy --strict .

format: tools
	ruff format .

docs:
	$(PYTHON) -m docs.reference > docs/tools.md

checks: conformance clients browser phone aws deploy install

conformance: tools
	$(RUN) checks.conformance $(NODE)

clients: tools
	$(RUN) checks.sdk_clients $(NODE)

browser: tools
	$(RUN) checks.browser $(NODE)/node_modules/axe-core/axe.min.js $(BOOKS)

phone: tools
	$(RUN) checks.seeded_calls
	$(RUN) checks.phone_peers
	$(RUN) checks.phone_numbers

aws: tools
	$(RUN) checks.shared_store

deploy: tools
	$(RUN) checks.deploy_lint
	$(RUN) checks.proxy

install:
	$(PYTHON) -m checks.install

ROUNDS ?= 200
crashes:
	$(PYTHON) -m checks.crashes --rounds $(ROUNDS)

MINUTES ?= 60
soak:
	$(PYTHON) -m checks.soak --minutes $(MINUTES)

OPERATIONS ?= 1000000
simulate:
	$(PYTHON) -m simulator --seed 1 --plant each
	$(PYTHON) -m simulator --operations $(OPERATIONS) $(if $(SEED),--seed $(SEED))

# make scores BOOKS=folder SENTENCES=folder. Each script says what its folder holds.
scores:
	$(PYTHON) -m checks.books_answers $(BOOKS)
	$(PYTHON) -m checks.close_december $(BOOKS)
	$(PYTHON) -m checks.language_scores $(SENTENCES)
	$(PYTHON) -m checks.router_scores $(SENTENCES)

bench: tools $(TOOLS)/peers
	$(RUN) bench.side_by_side $(TOOLS)/peers/bin/python $(NODE)
	$(TOOLS)/peers/bin/python -m bench.decision
	$(RUN) bench.long_log
	$(RUN) bench.wide
	$(RUN) bench.phone
	$(RUN) checks.books_speed

tools: $(TOOLS)/python $(TOOLS)/programs $(NODE)

# Each folder is made whole or not at all, and again when this file changes.
environment = rm -rf $@ && $(PYTHON) -m venv $@ && $@/bin/pip install --quiet $(1) || (rm -rf $@; false)
programs = rm -rf $@ && micromamba create --yes --quiet --prefix $@ --channel conda-forge $(1) && touch $@

$(TOOLS)/python: Makefile
	$(call environment, ruff==0.17.8 mypy==2.5.0 mcp==2.3.0 jsonschema==4.26.0 playwright==1.66.1 \
		boto3==1.45.11 'moto[server]==5.2.7' cfn-lint==1.64.0 twilio==9.14.1 websockets==17.4 \
		phonenumbers==9.0.46)

$(TOOLS)/peers: Makefile
	$(call environment, mcp==2.4.1 fastmcp==4.2.12 uvloop==0.24.0 httptools==0.9.0 cedarpy==4.12.2)

$(TOOLS)/programs: Makefile
	$(call programs, nodejs=22 caddy docker-compose)

$(TOOLS)/newest: Makefile
	$(call programs, 'python>=3.14')

$(NODE): Makefile $(TOOLS)/programs $(TOOLS)/python
	rm -rf $@ && mkdir -p $@ && $(TOOLS)/programs/bin/npm install --silent --prefix $@ axe-core@4.14.1 \
		@modelcontextprotocol/conformance@0.2.0-alpha.12 @modelcontextprotocol/sdk@1.32.3 \
		@modelcontextprotocol/client@2.6.0 @modelcontextprotocol/server@2.6.0 \
		@modelcontextprotocol/node@2.1.2 \
		&& $(RUN) pip install --quiet --target $@/python1 mcp==1.30.0 || (rm -rf $@; false)
