# Debian's own Python is the one that sees python3-selenium.
TEST_PYTHON ?= $(firstword $(wildcard /usr/bin/python3) $(PYTHON))
TEST_PROGRAMS := all seeds $(BUILD)/tests/unit $(BUILD)/tests/tables $(BUILD)/tests/events $(BUILD)/tests/faults.so $(BUILD)/bench/generate
RUN_TESTS = MAKEFLAGS= NORMCLOCK_BUILD=$(BUILD) $(TEST_PYTHON) -B tests/run.py

$(BUILD)/objects/tests/unit.o: CPPFLAGS += -fno-builtin
$(BUILD)/tests/unit: $(call objects,tests/unit.c fuzz/support/protobuf.c fuzz/support/drive.c fuzz/support/generate.c) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(subst -static,,$(LINK)) $^ $(NANOPB) $(LIBS) -lcmocka -o $@

$(BUILD)/tests/tables: $(call objects,tests/tables.c $(wildcard src/base/*.c))
	@mkdir -p $(@D)
	$(subst -static,,$(LINK)) $^ -lcmocka -o $@

$(BUILD)/tests/events: $(call objects,tests/events.c) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) $^ $(NANOPB) $(LIBS) -o $@

$(BUILD)/tests/faults.so: tests/faults.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(LANGUAGE) $(WARNINGS) -O1 -U_FORTIFY_SOURCE -fPIC -shared $< -o $@

.PHONY: test test-unsanitized demo coverage mutants lint cross-test
test: $(TEST_PROGRAMS) ## Run the tests, the corpus under the sanitizers
	$(MAKE) $(JOBS) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' replayers
	$(RUN_TESTS) $(BUILD)/sanitized/replay

test-unsanitized: $(TEST_PROGRAMS) replayers
	$(RUN_TESTS) $(BUILD)/replay

demo: all ## Normalize a small trace, and show its times before and after
	@$(PYTHON) -B -c 'import sys; sys.path[0] = "tests"; import notation; sys.stdout.buffer.write(notation.trace(sys.stdin.read()))' \
	    < docs/examples/demo.trace > $(BUILD)/demo.pftrace
	@printf '\nThe timestamps in $(BUILD)/demo.pftrace, as a simple parser sees them:\n'
	@$(PYTHON) docs/examples/read_times.py < $(BUILD)/demo.pftrace
	@printf '\nThe same, after $(BUILD)/normclock:\n'
	@$(BUILD)/normclock $(BUILD)/demo.pftrace | $(PYTHON) docs/examples/read_times.py

coverage: ## Measure how much of the library the tests run
	-find $(BUILD)/coverage -name '*.profraw' -delete 2> /dev/null
	LLVM_PROFILE_FILE=$(abspath $(BUILD))/coverage/profiles/%4m.profraw NORMCLOCK_INSTRUMENTED=1 $(MAKE) $(JOBS) BUILD=$(BUILD)/coverage CC=clang \
	    CFLAGS='-O1 -fprofile-instr-generate -fcoverage-mapping' test-unsanitized
	$(PYTHON) -B tests/coverage.py $(BUILD)/coverage

mutants: ## Plant wrong-time bugs, and see that the fuzz oracles catch each
	$(PYTHON) -B tests/mutants.py

cross-test: ## Test static aarch64 and 32-bit builds, under qemu
	.ci/cross-test arm64 aarch64-linux-gnu aarch64
	.ci/cross-test i386 i686-linux-gnu i386

C_SOURCES = $(wildcard src/*/*.c src/*/*/*.c fuzz/*.c fuzz/*/*.c tests/*.c bench/*.c docs/examples/*.c)
PYTHON_SOURCES = $(wildcard bench/*.py docs/examples/*.py) tests/notation.py tests/make_seeds.py tests/coverage.py tests/mutants.py

lint: $(HEADERS) ## Run the formatters' checks and the linters
	clang-format --dry-run -Werror $(C_SOURCES) $(wildcard src/*.h src/*/*.h src/*/*/*.h fuzz/*/*.h bench/*.h bench/*.cc)
	$(MAKE) -s $(JOBS) $(addprefix tidy/,$(filter-out $(if $(IS_X86_64),,%_avx2.c),$(C_SOURCES)))
	.ci/check-layers
	shellcheck .ci/* fuzz/oss-fuzz/build.sh packaging/normclock.bash
	zsh -n packaging/normclock.zsh
	black --quiet --check --line-length 100 tests bench docs
	flake8 --max-line-length 100 --extend-ignore E203,E501 tests bench docs
	mypy --strict --cache-dir $(BUILD)/mypy $(PYTHON_SOURCES)
	cat $$(sed -n 's|^@include \(.*\.js\)|src/report/page/\1|p' src/report/page/page.html) > $(BUILD)/page.js
	NODE_PATH=/usr/share/nodejs eslint -f unix --no-eslintrc -c .eslintrc.json $(BUILD)/page.js
	test -z "$$(groff -man -ww -z docs/normclock.1 2>&1)"

tidy/%:
	clang-tidy --quiet $* -- $(LANGUAGE) $(WARNINGS) $(if $(filter %_avx2.c,$*),$(AVX2)) 2> /dev/null
