# The files that GDB sources hold absolute paths, so each is made twice: for use
# straight from the build directory, and at `make install`.

schemedir = $(pkgdatadir)/guile
dist_scheme_DATA = guile/stplugin/glue.scm guile/stplugin/records.scm \
	guile/stplugin/startup.scm
dist_pkgdata_DATA = gdbinit.d/stplugin.py gdbinit.d/stplugin_core.py
EXTRA_DIST += guile/stplugin.scm.in gdbinit.d/stplugin.gdb.in

# Fills in a template. The directories come in shell variables.
fill_in = escape() { printf '%s\n' "$$1" | sed 's/[&|]/\\&/g'; } && sed \
	-e "s|@LOADER_DIR[@]|$$(escape "$$loader")|" \
	-e "s|@PYTHON_DIR[@]|$$(escape "$$python")|" \
	-e "s|@SCHEME_DIR[@]|$$(escape "$$scheme")|" \
	-e "s|@COMPILED_DIR[@]|$$(escape "$$compiled")|" \
	-e "s|@LIBRARY_DIR[@]|$$(escape "$$library")|"
fill_in_uninstalled = loader='$(abs_builddir)' \
	python='$(abs_srcdir)/gdbinit.d' \
	scheme='$(abs_srcdir)/guile/stplugin' \
	compiled='$(abs_builddir)/guile/stplugin' \
	library='$(abs_builddir)/.libs' && $(fill_in)
fill_in_installed = loader='$(pkgdatadir)' python='$(pkgdatadir)' \
	scheme='$(schemedir)' compiled='$(compileddir)' \
	library='$(pkglibdir)' && $(fill_in)

noinst_DATA = stplugin.scm stplugin.gdb
CLEANFILES += $(noinst_DATA)

stplugin.scm: guile/stplugin.scm.in Makefile
	$(AM_V_GEN)$(fill_in_uninstalled) $(srcdir)/guile/stplugin.scm.in >$@
stplugin.gdb: gdbinit.d/stplugin.gdb.in Makefile
	$(AM_V_GEN)$(fill_in_uninstalled) $(srcdir)/gdbinit.d/stplugin.gdb.in >$@

# For the portable tarball, with paths relative to stplugin.scm.
CLEANFILES += relocatable.scm
relocatable.scm: guile/stplugin.scm.in Makefile
	$(AM_V_GEN)loader=lib python=lib scheme=lib/guile compiled=lib/guile \
	library=lib && $(fill_in) $(srcdir)/guile/stplugin.scm.in >$@

# gdbinit.d gets a link, not a file: when the package is removed, a package
# manager would keep a file there as configuration. The link is made last, so
# that GDB never starts with an incomplete installation.
install-data-hook:
	$(MKDIR_P) '$(DESTDIR)$(pkgdatadir)' '$(DESTDIR)$(gdbinitdir)'
	$(fill_in_installed) $(srcdir)/guile/stplugin.scm.in \
		>'$(DESTDIR)$(pkgdatadir)/stplugin.scm'
	$(fill_in_installed) $(srcdir)/gdbinit.d/stplugin.gdb.in \
		>'$(DESTDIR)$(pkgdatadir)/stplugin.gdb'
	chmod 644 '$(DESTDIR)$(pkgdatadir)/stplugin.scm' \
		'$(DESTDIR)$(pkgdatadir)/stplugin.gdb'
	ln -sf '$(pkgdatadir)/stplugin.gdb' '$(DESTDIR)$(gdbinitdir)/stplugin.gdb'

uninstall-hook:
	rm -f '$(DESTDIR)$(pkgdatadir)/stplugin.scm' \
		'$(DESTDIR)$(pkgdatadir)/stplugin.gdb' \
		'$(DESTDIR)$(gdbinitdir)/stplugin.gdb'
	for own in '$(schemedir)' '$(pkgdatadir)' '$(compileddir)' \
		'$(pkglibdir)'; do rmdir '$(DESTDIR)'"$$own" 2>/dev/null || :; done

compileddir = $(pkglibdir)/guile
if HAVE_GUILE
compiled_DATA = guile/stplugin/glue.go guile/stplugin/records.go
CLEANFILES += $(compiled_DATA)

.scm.go:
	$(AM_V_GEN)GUILE_AUTO_COMPILE=0 $(GUILD) compile $(GUILD_FLAGS) \
		-L $(srcdir)/guile -o $@ $< >/dev/null
endif
