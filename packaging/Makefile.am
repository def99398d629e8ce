man_MANS = packaging/probesd.1 packaging/probesctl.1 packaging/probesd-config.5

unitdir = $(prefix)/lib/systemd/system
unit_DATA = packaging/probesd.service packaging/probesd.socket

# bash-completion looks for a file with the command's name.
completiondir = $(datadir)/bash-completion/completions
completion_DATA = packaging/completions/probesd packaging/completions/probesctl
pkgdata_DATA = packaging/common-events

FILLED_IN = $(man_MANS) $(unit_DATA) packaging/completion.bash
CLEANFILES += $(FILLED_IN) $(completion_DATA) packaging/common-events packaging/config-keys
EXTRA_DIST += $(FILLED_IN:=.in) packaging/check-installs packaging/config-keys.awk \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/probesd.lintian-overrides \
	debian/probesd.postinst \
	debian/rules \
	debian/source/format \
	debian/source/options

$(FILLED_IN): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) packaging && sed \
		-e '/^@KEYS[@]$$/{' -e 'r packaging/config-keys' -e d -e '}' \
		-e 's|@VERSION[@]|$(VERSION)|' \
		-e 's|@bindir[@]|$(bindir)|' \
		-e 's|@docdir[@]|$(docdir)|' \
		-e 's|@plugindir[@]|$(plugindir)|' \
		-e 's|@presetdir[@]|$(presetdir)|' \
		-e 's|@DATA_FROM_BINDIR[@]|$(call from_bindir,$(pkgdatadir))|' \
		-e 's|@GROUP_FLAG[@]|$(if $(DAEMON_GROUP), --group $(DAEMON_GROUP))|' \
		-e 's|@SOCKET_GROUP[@]|$(or $(DAEMON_GROUP),root)|' \
		-e 's|@SOCKET_MODE[@]|$(if $(DAEMON_GROUP),0660,0600)|' $< >$@

packaging/probesd-config.5: packaging/config-keys
packaging/config-keys: packaging/config-keys.awk schemas/session.schema.json
	$(AM_V_GEN)$(MKDIR_P) packaging && LC_ALL=C $(AWK) -f $^ >$@

$(completion_DATA): packaging/completion.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp $< $@

# What completion offers to a user who may not read tracefs: the groups that most kernels have.
COMMON_GROUPS = block|compaction|ext4|filemap|ipi|irq|kmem|net|oom|power|raw_syscalls|sched|signal|skb|sock|task|tcp|timer|vmscan|workqueue
packaging/common-events: schemas/ftrace-events.txt Makefile
	$(AM_V_GEN)$(MKDIR_P) packaging && \
		grep -Eo '^(($(COMMON_GROUPS))/\w+|ftrace/print)' $< | LC_ALL=C sort >$@
