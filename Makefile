# `make` builds build/normclock. `make help` lists the rest.
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
IS_SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
MAKEFLAGS += --no-builtin-rules --no-print-directory

BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
PYTHON ?= python3
VERSION := $(shell sed -n 's/^.define NORMCLOCK_VERSION "\(.*\)"/\1/p' src/normclock.h)

# What the code needs is kept apart from CFLAGS, which is the builder's.
# -Wpsabi is about passing vectors between functions, and those functions are all inlined.
GENERATED := $(BUILD)/generated
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
            -Wmissing-prototypes -Wformat=2 -Wvla -Wundef -Wno-psabi $(WERROR)
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 -Isrc -I. -isystem $(GENERATED)

# A line for each file, or with V=1 the whole command. `make -s` says nothing.
say = $(if $(filter 1,$(V)),,@$(if $(IS_SILENT),,printf '  %-4s %s\n' $(1) $@; ))
QUIETLY := $(if $(filter 1,$(V)),,@)

COMPILE = $(call say,CC)$(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -MMD -MP $(CPPFLAGS) $(CFLAGS)
LINK = $(call say,LD)$(CC) $(CFLAGS) $(LDFLAGS) -pthread
NANOPB := -lprotobuf-nanopb
# zstd.h allows the calls that put a decoder in our workspace only with static linking.
ZSTD := -l:libzstd.a
# The library's references to ISA-L are weak. Where there is none, or none static, zlib does its job.
ISAL := -Wl,--push-state,--no-as-needed -lisal -Wl,--pop-state
IS_STATIC := $(filter -static,$(LDFLAGS))
HAS_ISAL := $(filter /%,$(shell $(CC) $(CFLAGS) -print-file-name=libisal.$(if $(IS_STATIC),a,so)))
LIBS := -ldeflate $(ZSTD) -lz $(if $(HAS_ISAL),$(ISAL))
AVX2 := -mavx2 -mbmi -mbmi2 -mlzcnt

JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
IS_X86_64 := $(filter __x86_64__,$(shell $(CC) $(CFLAGS) -dM -E - </dev/null 2>/dev/null))
COMMAND_SOURCES := $(wildcard src/cli/*.c)
LIBRARY_SOURCES := $(filter-out $(COMMAND_SOURCES) $(if $(IS_X86_64),,%_avx2.c),$(wildcard src/*/*.c src/*/*/*.c))
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES)) $(GENERATED)/clocks.pb.o
HEADERS := $(patsubst proto/%.proto,$(GENERATED)/%.pb.h,$(wildcard proto/*.proto)) \
           $(GENERATED)/page.inc $(GENERATED)/kinds.inc

# The number changes only when programs must be rebuilt.
SONAME := libnormclock.so.0
SHARED := $(if $(IS_STATIC),,$(BUILD)/$(SONAME))

.PHONY: all clean deps help
all: $(BUILD)/normclock $(BUILD)/libnormclock.a $(SHARED) ## Build the command and the libraries

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 15

clean: ## Remove everything that was built
	rm -rf $(BUILD)

deps: ## Install the Debian or Ubuntu packages that are missing
	@.ci/install-packages build test

# With `make -j deps test`, nothing may start before the packages are there.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

$(GENERATED)/%.pb.h $(GENERATED)/%.pb.c: proto/%.proto proto/clocks.proto | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call say,GEN)nanopb_generator.py -q -I proto -D $(@D) $*.proto

# The report's page, with its style and script put in, as the bytes of a C array.
$(GENERATED)/page.inc: $(wildcard src/report/page/*)
	@mkdir -p $(@D)
	$(call say,GEN)awk '/^@include / { file = "src/report/page/" $$2; while ((getline line < file) > 0) print line; next } 1' \
	    src/report/page/page.html | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g' > $@

# A line for each file of kinds, so that adding a kind of payload touches only its own.
$(GENERATED)/kinds.inc: src/payloads/kinds
	@mkdir -p $(@D)
	$(call say,GEN)printf 'KINDS(%s)\n' $(sort $(basename $(notdir $(wildcard $</*.c)))) > $@

$(GENERATED)/%.pb.o: $(GENERATED)/%.pb.c | $(HEADERS)
	$(COMPILE) -c $< -o $@

$(BUILD)/objects/%.o: %.c | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(if $(filter %_avx2.c,$<),$(AVX2)) -c $< -o $@

# Generated headers are system headers, which keeps their warnings out but also their dependencies.
$(LIBRARY_OBJECTS): $(filter %.h,$(HEADERS))
$(BUILD)/objects/src/cli/loader.o: LANGUAGE += $(if $(IS_STATIC),-DNORMCLOCK_STATIC)
$(BUILD)/objects/src/report/page.o: $(GENERATED)/page.inc
$(BUILD)/objects/src/payloads/kind.o: $(GENERATED)/kinds.inc

# One object, nanopb and zstd included, in which only the normclock_ symbols stay global.
$(BUILD)/normclock.o: $(LIBRARY_OBJECTS)
	$(call say,LD)$(CC) $(filter -m32 -L%,$(CFLAGS) $(LDFLAGS)) -r -nostdlib $^ $(NANOPB) $(ZSTD) -o $@
	$(QUIETLY)$(OBJCOPY) --wildcard --keep-global-symbol='normclock_*' \
	    --keep-global-symbol='__x86.get_pc_thunk.*' $@

$(BUILD)/libnormclock.a: $(BUILD)/normclock.o
	$(call say,AR)rm -f $@ && $(AR) rcs $@ $<

$(BUILD)/$(SONAME): $(BUILD)/normclock.o
	$(LINK) -shared -Wl,-soname,$(SONAME) $< $(LIBS) -o $@

$(BUILD)/normclock: $(call objects,$(COMMAND_SOURCES)) $(LIBRARY_OBJECTS)
	$(LINK) $^ $(NANOPB) $(LIBS) -o $@

-include tests/rules.mk fuzz/rules.mk bench/rules.mk packaging/rules.mk
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
