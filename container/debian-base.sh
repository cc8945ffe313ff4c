#!/usr/bin/env bash
# Makes a base image from Debian's packages and this machine's Node and npm, for a machine that reaches no image
# registry. Run it as root, with the image's name. It needs buildah and mmdebstrap.
set -euo pipefail
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
mmdebstrap --quiet --variant=essential --include=libstdc++6,libgomp1,ca-certificates \
  --dpkgopt='path-exclude=/usr/share/doc/*' bookworm "$root"

mkdir -p "$root/usr/local/lib/node_modules"
cp "$(readlink -f "$(command -v node)")" "$root/usr/local/bin/node"
cp -rL "$(dirname "$(dirname "$(readlink -f "$(command -v npm)")")")" "$root/usr/local/lib/node_modules/npm"
ln -s ../lib/node_modules/npm/bin/npm-cli.js "$root/usr/local/bin/npm"
rm -f "$root/etc/resolv.conf" "$root/etc/hostname" # copies of this machine's

container=$(buildah from scratch)
buildah add --quiet "$container" "$root" /
buildah config --env PATH=/usr/local/bin:/usr/bin:/bin --env NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt "$container"
buildah commit --quiet --rm "$container" "$1"
