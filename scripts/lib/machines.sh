# Debian systems that boot in qemu, kept between runs. Source it after chroots.sh.
# This machine only unpacks them. They install their own packages at their first boot, so any architecture will do.
# shellcheck shell=bash disable=SC2154

# make_machine RELEASE ARCH DEPENDS: prints a folder with disk.img, and a command `qemu` that lacks only the disks.
# A guest has no network, so what a package DEPENDS on is installed beforehand.
make_machine() {
    local packages
    packages=$(tr , '\n' <<<"$3" | awk '{ print $1 }' | xargs)
    cached "machine-$1-$2" 3 assemble_machine "$1" "$2" "$packages" \
        "$(cat "$project"/Tests/VM/{init,first-boot} "${BASH_SOURCE[0]}" | sha256sum)" >&2
    echo "$chroots/machine-$1-$2"
}

# kernel_of RELEASE ARCH
kernel_of() {
    case $1-$2 in
    # The pages of a Raspberry Pi 5. Debian 12 has no such kernel.
    trixie-arm64) echo linux-image-arm64-16k ;;
    *) echo "linux-image-$2" ;;
    esac
}

# assemble_machine RELEASE ARCH PACKAGES
assemble_machine() {
    local tools="apt dbus gpsd help2man i2c-tools kmod mawk netcat-openbsd sqlite3 sudo systemd-sysv udev"
    tools+=" chrony gammastep geoclue-2.0 mosquitto mosquitto-clients"
    tools+=" hostapd iproute2 iw modemmanager network-manager polkitd procps wpasupplicant"
    mkdir root initrd
    # shellcheck disable=SC2016
    (cd root && bootstrap "$1" --variant=extract --architectures="$2" --include='?essential' --include="$tools $3" \
        --setup-hook='for name in bin sbin lib lib64; do mkdir -p "$1/usr/$name"; ln -s usr/$name "$1"; done' \
        --extract-hook='mkdir "$1/packages"; cp "$1"/var/cache/apt/archives/*.deb "$1/packages"')
    cp "$project/Tests/VM/first-boot" root
    download "$1" "$2" busybox-static "?name(^linux-image) ?reverse-depends(?exact-name($(kernel_of "$1" "$2")))"
    dpkg-deb --fsys-tarfile linux-image*.deb | tar --extract --no-same-owner --keep-directory-symlink -C root
    dpkg-deb --extract busybox-static*.deb busybox
    mv root/boot/vmlinuz-* vmlinuz
    make_initrd
    /usr/sbin/mke2fs -q -t ext4 -d root disk.img 3G
    rm -rf root initrd busybox ./*.deb

    # The kernel's CRC32 module does not load on qemu's default processor.
    local board=(-M pc -cpu Nehalem)
    [[ $2 == amd64 ]] || board=(-M virt -cpu cortex-a76)
    write_launcher qemu "qemu-system-$(processor "$2")" "${board[@]}" -accel tcg -m 1024 -no-reboot -nodefaults \
        -nic none -display none -kernel "$PWD/vmlinuz" -initrd "$PWD/initrd.img" \
        -append "console=hvc0 quiet mitigations=off cryptomgr.notests panic=-1" \
        -device virtio-serial-pci -device virtconsole,chardev=console
    ./qemu -chardev file,id=console,path=first-boot.log -drive file=disk.img,format=raw,if=virtio,cache=unsafe
    grep -q '^Installed' first-boot.log || fail "$(tail -20 first-boot.log)" "The guest's first boot failed."
}

# Just enough to reach the disk and the console.
make_initrd() {
    local version module count=10
    version=$(ls root/lib/modules)
    /usr/sbin/depmod --basedir root "$version"
    while read -r module; do
        count=$((count + 1))
        xz --decompress --stdout --force "$module" >"initrd/$count.ko"
    done < <(/usr/sbin/modprobe --config /dev/null --dirname root --set-version "$version" --show-depends \
        --all virtio_pci virtio_blk virtio_console crc32c_generic ext4 | awk '$1 == "insmod" && !seen[$2]++ { print $2 }')
    cp "$(existing busybox/{,usr/}bin/busybox)" "$project/Tests/VM/init" initrd
    (cd initrd && find . | cpio --quiet --create --format=newc --owner=0:0) >initrd.img
}
