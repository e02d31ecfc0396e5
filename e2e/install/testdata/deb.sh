# dpkg keeps its database and the files in a root of its own, and looks for ldconfig.
mkdir -p root/var/lib/dpkg
PATH=$PATH:/usr/sbin:/sbin
private() { dpkg --root="$PWD/root" --log="$PWD/dpkg.log" --force-not-root --force-script-chrootless "$@"; }

private --install "$DIST"/*.deb
exits 0 'Status: install ok installed' private --status agentkit
exits 0 '^$' private --verify agentkit
exits 0 __start_agentkit cat root/usr/share/bash-completion/completions/agentkit
thermostat root/usr/bin/agentkit root/usr/share/agentkit/dataflow.yml

private --purge agentkit
test ! -e root/usr
