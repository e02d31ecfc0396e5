#!/bin/sh
# Starts GNOME's calculator in English, with settings of its own in which it downloads no currency rates.
set -eu
XDG_CONFIG_HOME=$(mktemp -d)
trap 'rm -r "$XDG_CONFIG_HOME"' EXIT
mkdir -p "$XDG_CONFIG_HOME/glib-2.0/settings"
printf '[org/gnome/calculator]\nrefresh-interval=0\n' >"$XDG_CONFIG_HOME/glib-2.0/settings/keyfile"
export XDG_CONFIG_HOME GSETTINGS_BACKEND=keyfile LANGUAGE=en
gnome-calculator
