#!/usr/bin/env bash
# Unpacks Debian's sources of nanopb and libsodium into FOLDER, since its binary packages are for
# this machine alone. Needs no root and changes no setting of apt, which checks the signatures.
#
#   fetch-sources.sh FOLDER
set -euo pipefail

folder=$1
work=$folder.part
rm -rf "$work"
mkdir -p "$work"/{lists/partial,cache,none,unpacked}
cd "$work"

# shellcheck disable=SC2016 # apt fills these in
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Identifier: Packages' 'Origin: Debian' 'Component: main' | sort -u >sources.list
[[ -s sources.list ]] || { echo "apt knows no Debian archive; run 'apt-get update'" >&2 && exit 1; }
apt=(apt-get --quiet=2 -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts="$PWD/none"
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/cache")
"${apt[@]}" update
# nanopb's generator and its library must be of one version.
"${apt[@]}" source "nanopb=$(dpkg-query -Wf '${source:Version}' nanopb)" libsodium
mv nanopb-*/ unpacked/nanopb
mv libsodium-*/ unpacked/libsodium
mv unpacked "$folder"
rm -rf "$work"
