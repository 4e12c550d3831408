# What the scripts share. Source it.
# shellcheck shell=bash disable=SC2034

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
programs=(locationd locationctl locationd-places locationd-bridge)
# For `swift build`, with lld. The daemon wakes with cold caches, so the code that an epoch runs is put together.
# Packed relocations spare it a megabyte that it would read once and keep mapped.
link_flags=(-Xswiftc -Xfrontend -Xswiftc -function-sections
    -Xlinker --symbol-ordering-file=packaging/hot-functions.txt -Xlinker --no-warn-symbol-ordering
    -Xlinker -z -Xlinker pack-relative-relocs)

# fail LINE...
fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

# The -dev packages that debian/control names, one a line.
library_packages() {
    sed -nE '/^Build-Depends:/,/^[A-Z]/s/^ +(lib[^ ,]+-dev).*/\1/p' "$project/debian/control"
}

# The packages that the programs read when they run, one a line: the borders, the gazetteer, and the map's scripts.
data_packages() {
    sed -n 's/^Depends: //p' "$project/debian/control" | sed -n 1p | tr -d ' ' | tr , '\n' | grep -v '^\$'
}

# require_target RELEASE ARCH
require_target() {
    [[ $1 == bookworm || $1 == trixie ]] ||
        fail "The release '$1' is not supported. Name bookworm (Debian 12) or trixie (Debian 13)." \
            "On the target, \`grep CODENAME /etc/os-release\` tells which it is."
    case $2 in
    amd64 | arm64) ;;
    armhf | armel | i386) fail "$2 is a 32-bit system, for which there is no Swift. Install a 64-bit one." ;;
    *) fail "The architecture '$2' is not supported. Name amd64 or arm64, as \`dpkg --print-architecture\` does on the target." ;;
    esac
}
