PREFIX ?= /usr/local
ZSH_COMPLETIONS ?= share/zsh/site-functions
INSTALLED := bin/normclock include/normclock.h lib/libnormclock.a lib/$(SONAME) lib/libnormclock.so \
             lib/pkgconfig/normclock.pc \
             share/man/man1/normclock.1 share/bash-completion/completions/normclock $(ZSH_COMPLETIONS)/_normclock
ROOT = $(DESTDIR)$(PREFIX)
# The loader finds a library in /usr by itself, and a program says where else to look.
RUN_PATH = $(if $(filter /usr,$(PREFIX)),, -Wl,-rpath,$${libdir})
DEB := $(BUILD)/deb

.PHONY: install uninstall dist deb
install: all ## Install under PREFIX, inside DESTDIR
	install -D $(BUILD)/normclock '$(ROOT)/bin/normclock'
	install -Dm644 src/normclock.h '$(ROOT)/include/normclock.h'
	install -Dm644 $(BUILD)/libnormclock.a '$(ROOT)/lib/libnormclock.a'
ifdef SHARED
	install -Dm644 $(SHARED) '$(ROOT)/lib/$(SONAME)'
	ln -sf $(SONAME) '$(ROOT)/lib/libnormclock.so'
	$(if $(filter /usr /usr/local,$(ROOT)),-/sbin/ldconfig)
endif
	{ echo 'prefix=$(PREFIX)'; sed 's/@VERSION@/$(VERSION)/; s/@RUN_PATH@/$(RUN_PATH)/' packaging/normclock.pc; } | \
	    install -Dm644 /dev/stdin '$(ROOT)/lib/pkgconfig/normclock.pc'
	install -Dm644 docs/normclock.1 '$(ROOT)/share/man/man1/normclock.1'
	install -Dm644 packaging/normclock.bash '$(ROOT)/share/bash-completion/completions/normclock'
	install -Dm644 packaging/normclock.zsh '$(ROOT)/$(ZSH_COMPLETIONS)/_normclock'

uninstall: ## Remove what install put there
	rm -f $(foreach file,$(INSTALLED),'$(ROOT)/$(file)')

dist: ## Pack the last commit as a tarball in build/
	@mkdir -p $(BUILD)
	git archive --prefix=normclock-$(VERSION)/ -o $(BUILD)/normclock-$(VERSION).tar.gz HEAD

deb: all ## Make a Debian package in build/; MAINTAINER names its packager
	rm -rf $(DEB) && mkdir -p $(DEB)/debian $(DEB)/root/DEBIAN
	$(MAKE) install PREFIX=/usr DESTDIR=$(DEB)/root ZSH_COMPLETIONS=share/zsh/vendor-completions
	strip $(DEB)/root/usr/bin/normclock $(DEB)/root/usr/lib/$(SONAME)
	echo 'activate-noawait ldconfig' > $(DEB)/root/DEBIAN/triggers
	install -Dm644 LICENSE $(DEB)/root/usr/share/doc/normclock/copyright
	for linked in libnanopb-dev libzstd-dev; do notice=/usr/share/doc/$$linked/copyright; \
	    [ ! -f $$notice ] || install -m644 $$notice $(DEB)/root/usr/share/doc/normclock/copyright.$$linked; done
	cp packaging/control $(DEB)/debian/control
	cd $(DEB) && dpkg-shlibdeps -O root/usr/bin/normclock root/usr/lib/$(SONAME) | sed 's/^shlibs:Depends=/Depends: /' > root/DEBIAN/control
	printf 'Version: %s\nArchitecture: %s\nMaintainer: %s\n' $(VERSION) $$(dpkg --print-architecture) \
	    '$(or $(MAINTAINER),The normclock project)' >> $(DEB)/root/DEBIAN/control
	sed '1,/^$$/d' packaging/control | grep -v '^Architecture' >> $(DEB)/root/DEBIAN/control
	dpkg-deb --root-owner-group --build $(DEB)/root $(BUILD)
