# Debian systems in folders, kept between runs. Source it after common.sh.
# They are entered with bubblewrap and hold this machine's architecture, so none needs a binfmt handler.
# shellcheck shell=bash disable=SC2154

chroots=${XDG_CACHE_HOME:-$HOME/.cache}/locationd/chroots
native_architecture=$(dpkg --print-architecture)
mirror=${MIRROR:-http://deb.debian.org/debian}
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
# The oldest release with Swift 6.
toolchain_release=trixie

# processor ARCH: the name that compilers and qemu have for one of Debian's architectures.
processor() {
    case $1 in
    amd64) echo x86_64 ;;
    arm64) echo aarch64 ;;
    esac
}

# cached NAME GIGABYTES COMMAND...: runs COMMAND in an empty $chroots/NAME, unless that folder is its result already.
# The command's words and its code are the recipe, so a change to either makes the folder anew.
cached() (
    local name=$1 gigabytes=$2 folder=$chroots/$1 recipe
    shift 2
    recipe=$(echo "$@" && declare -f "$1")
    mkdir -p "$chroots"
    exec 9>"$folder.lock"
    flock 9
    [[ -d $folder && -e $folder.recipe && $(<"$folder.recipe") == "$recipe" ]] && exit 0
    rm -rf --one-file-system "$folder" "$folder.recipe"
    (($(df --block-size=1G --output=avail "$chroots" | tail -1) > gigabytes)) ||
        fail "$folder needs $gigabytes GB, which its disk lacks. Make room, or set XDG_CACHE_HOME to a larger one."
    echo "Making $folder, which is kept for later runs." >&2
    mkdir "$folder"
    cd "$folder" || exit
    "$@"
    echo "$recipe" >"$folder.recipe"
)

# bootstrap RELEASE MMDEBSTRAP-OPTION...: fills the current folder. Passing through tar makes the files the caller's.
bootstrap() {
    local options=(--quiet --format=tar --keyring="$keyring" --dpkgopt=force-unsafe-io) setting
    # mmdebstrap does not read this machine's settings for apt, and these say how its mirror is reached.
    while read -r setting; do
        options+=(--aptopt="$setting")
    done < <(apt-config dump | grep -iE '^Acquire::(https?::Proxy|Check-Valid-Until|Check-Date)')
    # Debian 13 keeps /tmp in memory.
    TMPDIR=${TMPDIR:-/var/tmp} mmdebstrap "${options[@]}" "${@:2}" "$1" - "$mirror" |
        tar --extract --no-same-owner --no-same-permissions --exclude='./dev/*'
}

# download RELEASE ARCH PACKAGE...: into the current folder, without their dependencies.
download() {
    mkdir -p apt/lists/partial
    echo "deb [arch=$2 signed-by=$keyring] $mirror $1 main" >apt/sources.list
    local apt=(apt-get --quiet=2 -o "Dir::State=$PWD/apt" -o "Dir::Cache=$PWD/apt" -o Dir::State::status=/dev/null)
    apt+=(-o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null)
    apt+=(-o "APT::Architecture=$2" -o "APT::Architectures::=$2" -o APT::Sandbox::User=root)
    "${apt[@]}" update
    "${apt[@]}" download "${@:3}"
    rm -r apt
}

# unpack_swift_runtime ARCH: the libraries and modules of that architecture's Swift, without its compiler.
unpack_swift_runtime() {
    download $toolchain_release "$1" swiftlang libswiftlang
    for package in *.deb; do
        dpkg-deb --fsys-tarfile "$package" |
            tar --extract --no-same-owner --exclude='*/swift/bin' --exclude='*/swift/host' --exclude='*/lib/lib*.so*'
    done
    rm ./*.deb
}

# make_swift_runtime ARCH: prints the folder that holds swift and swift_static.
make_swift_runtime() {
    local name=toolchain
    [[ $1 == "$native_architecture" ]] || name=swift-$1
    [[ $name == toolchain ]] || cached "$name" 2 unpack_swift_runtime "$1"
    echo "$chroots/$name/usr/libexec/swift/lib"
}

# Debian's Swift compiler, and qemu's static emulators.
make_toolchain() {
    cached toolchain 4 bootstrap $toolchain_release --variant=apt --include=swiftlang,g++,git,qemu-user
}

# make_sysroot RELEASE ARCH: our libraries for ARCH, beside that release's own packaging tools.
make_sysroot() {
    local libraries packages=(debhelper help2man symlinks)
    mapfile -t libraries < <(library_packages)
    packages+=("${libraries[@]/%/:$2}" "libc6-dev:$2" "libstdc++-$(gcc_of "$1")-dev:$2")
    [[ $2 == "$native_architecture" ]] || packages+=("binutils-$(processor "$2" | tr _ -)-linux-gnu")
    mapfile -t -O ${#packages[@]} packages < <(data_packages)
    # The linker sees this system as a folder, where an absolute link would lead outside.
    # shellcheck disable=SC2016
    cached "$1-$2" 2 bootstrap "$1" --variant=apt --architectures="$native_architecture,$2" \
        --include="${packages[*]}" --chrooted-customize-hook='symlinks -rc /usr >/dev/null'
}

# Only the files, and made anew each month, since that release changes.
make_testing_sysroot() {
    cached testing 2 bootstrap testing --variant=extract --include="g++ $(library_packages | xargs)" \
        --setup-hook=": $(date +%Y-%m)"
    ln -sfn usr/lib "$chroots/testing/lib"
    ln -sfn usr/lib64 "$chroots/testing/lib64"
}

# make_gpsd RELEASE: prints a command that runs that release's gpsd.
make_gpsd() {
    cached "gpsd-$1" 1 bootstrap "$1" --variant=extract --include=gpsd
    local root=$chroots/gpsd-$1 folder
    folder=lib/$(processor "$native_architecture")-linux-gnu
    local loader=("$root"/{,usr/}"$folder"/ld-linux-*.so.*)
    # The daemon knows gpsd by the name of its process, which is the loader's.
    install -D "$(existing "${loader[@]}")" "$root/loader/gpsd"
    write_launcher "$root/gpsd" "$root/loader/gpsd" --library-path "$root/$folder:$root/usr/$folder" \
        "$root/usr/sbin/gpsd"
    echo "$root/gpsd"
}

# existing PATH...: the first that exists.
existing() {
    local path
    for path; do [[ ! -e $path ]] || break; done
    echo "$path"
}

# write_launcher FILE COMMAND...: a script that runs COMMAND with its own arguments added.
write_launcher() {
    local command=("${@:2}")
    printf '#!/bin/sh\nexec %s "$@"\n' "${command[*]@Q}" >"$1"
    chmod +x "$1"
}

gcc_of() {
    case $1 in
    bookworm) echo 12 ;;
    trixie) echo 14 ;;
    esac
}

# enter NAME [BWRAP-OPTION...] COMMAND...: the system is read-only, has no network, and shows the project at /project.
enter() {
    local root=$chroots/$1 entry mounts=()
    for entry in usr etc var bin sbin lib lib64; do
        if [[ -L $root/$entry ]]; then
            mounts+=(--symlink "$(readlink "$root/$entry")" "/$entry")
        else
            mounts+=(--ro-bind-try "$root/$entry" "/$entry")
        fi
    done
    bwrap --die-with-parent --unshare-net --unshare-pid "${mounts[@]}" --dev /dev --proc /proc --tmpfs /tmp \
        --ro-bind "$project" /project --chdir /project \
        --clearenv --setenv PATH /usr/sbin:/usr/bin:/sbin:/bin --setenv HOME /tmp --setenv LC_ALL C.UTF-8 "${@:2}"
}

require_namespaces() {
    local said
    said=$(bwrap --unshare-net --unshare-pid --ro-bind / / --proc /proc true 2>&1) ||
        fail "$said" "This machine does not let you make namespaces. Run it with sudo, or outside a container."
}
