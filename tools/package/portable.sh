#!/usr/bin/env bash
# portable.sh BUILD DESTDIR PREFIX: builds in BUILD against glibc 2.17, and installs a tree that needs nothing newer.
# conda-forge supplies that glibc, and libraries that were built for it.
set -euo pipefail
source "$(dirname "$0")/../setup/jdks.sh"

build=$1 installed=$2$3
conda=$(old_glibc_prefix)
sysroot=$(old_glibc_root)
# conda-forge has libzip as a shared library only, so it travels beside the agent with what it needs.
BUNDLED=(libzip:libzip.so.5 bzip2:libbz2.so.1.0 openssl:libcrypto.so.3 libzlib:libz.so.1)

# The system supplies only uthash and PCRE2, whose static library calls nothing new.
compile="--sysroot=$sysroot -isystem $build/include -isystem $conda/include"
compile+=" -Itools/package/old_glibc -include tools/package/old_glibc/additions.h"
link="-B$sysroot/usr/lib64 -L$sysroot/usr/lib64 -L$sysroot/lib64 -L$conda/lib -Wl,-rpath-link,$sysroot/lib64:$conda/lib"
mkdir -p "$build/include"
ln -sf /usr/include/{pcre2,uthash,utlist,utarray}.h "$build/include"

make --no-print-directory --silent --jobs="$(nproc)" install "BUILD=$build" "DESTDIR=$2" "PREFIX=$3" \
    "CFLAGS=-O2 -g $compile" "LDFLAGS=$link" \
    "COMMAND_LDFLAGS=-Wl,--disable-new-dtags,-rpath,'\$\$ORIGIN/../lib/jtally'" \
    "STATIC_LIBS=$(cc -print-file-name=libpcre2-8.a) -l:libjson-c.a -l:libz.a -lm -ldl -lrt" \
    "COMMAND_ENVIRONMENT=LD_LIBRARY_PATH=$conda/lib"

for pair in "${BUNDLED[@]}"; do
    install -m 644 "$conda/lib/${pair#*:}" "$installed/lib/jtally"
    package=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$conda/conda-meta/${pair%:*}"-[0-9]*.json)
    cat "$package"/info/licenses/* >"$installed/share/doc/jtally/LICENSE-${pair%:*}"
done
