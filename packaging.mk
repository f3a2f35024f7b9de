# `make deb` and `make dist`. Both leave their file in $(BUILD).

DEB_PACKAGE = postgresql-$(MAJORVERSION)-$(subst _,-,$(EXTENSION))
DEB_WORK = $(abspath $(BUILD))/deb
DEB_ROOT = $(DEB_WORK)/debian/$(DEB_PACKAGE)
DEB_BINARIES = $(addprefix $(DEB_ROOT)$(pkglibdir)/$(EXTENSION),.so _engine)

.PHONY: deb dist

# Packs what `make install` installs, so the package has the build's CUDA and CUDA_ARCHS.
# dpkg-shlibdeps insists on a debian/control, though it needs nothing from it.
deb: all
	rm -rf $(DEB_WORK)
	install -d $(DEB_ROOT)/DEBIAN
	umask 022 && $(MAKE) install DESTDIR=$(DEB_ROOT)
	strip --strip-unneeded $(DEB_BINARIES)
	install -D -m 644 LICENSE $(DEB_ROOT)/usr/share/doc/$(DEB_PACKAGE)/copyright
	touch $(DEB_WORK)/debian/control
	libraries=$$(cd $(DEB_WORK) && dpkg-shlibdeps -O $(DEB_BINARIES)) && \
	sed -e 's/@PACKAGE@/$(DEB_PACKAGE)/' \
	    -e 's/@VERSION@/$(EXTVERSION)/' \
	    -e 's/@MAJORVERSION@/$(MAJORVERSION)/' \
	    -e "s/@ARCHITECTURE@/$$(dpkg --print-architecture)/" \
	    -e "s/@LIBRARIES@/$${libraries#shlibs:Depends=}/" \
	    debian/control.in >$(DEB_ROOT)/DEBIAN/control
	dpkg-deb --root-owner-group --build $(DEB_ROOT) $(BUILD)

# The archive for PGXN: the last commit, without uncommitted changes.
dist:
	mkdir -p $(BUILD)
	git archive --prefix=$(EXTENSION)-$(EXTVERSION)/ \
	    --output=$(BUILD)/$(EXTENSION)-$(EXTVERSION).zip HEAD
