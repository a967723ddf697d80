#!/usr/bin/env bash
# deb.sh FOLDER VERSION: packs what is installed under FOLDER/debian/jtally, and leaves the package beside FOLDER.
set -euo pipefail
umask 022
cd "$1"
root=debian/jtally

cat >debian/control <<CONTROL
Source: jtally
Section: java
Priority: optional
Maintainer: ${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@localhost}>

Package: jtally
Architecture: any
Depends: \${shlibs:Depends}
Suggests: default-jre-headless
Description: exact allocation profiler for the JVM
 Counts every allocation of a program on JDK 8 to 25, and names the line
 of the program's own code that caused it.
CONTROL
cat >debian/changelog <<CHANGELOG
jtally ($2) unstable; urgency=medium

  * jtally $2.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R)
CHANGELOG

binaries=("$root/usr/bin/jtally" "$root/usr/lib/jtally/libjtally.so")
strip --strip-debug "${binaries[@]}"
gzip -9n $root/usr/share/man/man1/jtally.1
cat $root/usr/share/doc/jtally/{LICENSE,NOTICES} >$root/usr/share/doc/jtally/copyright
mkdir $root/DEBIAN
dpkg-shlibdeps "${binaries[@]}"
dpkg-gencontrol -P$root
dpkg-deb --root-owner-group --build $root ..
