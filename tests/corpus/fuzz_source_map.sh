#!/usr/bin/env bash
# fuzz_source_map.sh SANITIZED_BUILD SECONDS: fuzzes the reader of source maps, from one of Kotlin's and one of a JSP.
source "$(dirname "$0")/../lib.sh"

printf '%s\n' SMAP Main.kt Kotlin '*S Kotlin' '*F' '+ 1 Main.kt' MainKt '+ 2 Maps.kt' kotlin/MapsKt '*L' '1#1,12:1' \
    '1628#2,3:13' '*S KotlinDebug' '*F' '+ 1 Main.kt' MainKt '*L' '4#1:13,3' '*E' >kotlin
printf '%s\r\n' SMAP page_jsp.java JSP '*S JSP' '*F' '0 head.jspf' '+ 1 my-page.jsp' my-page.jsp '*L' '1,2:120' \
    '5#1,2:125,2' '*E' >page

mkdir -p "$1/source-maps"
"$1/tests/corpus/fuzz_source_map" "-max_total_time=$2" -max_len=1024 -timeout=20 -print_final_stats=1 \
    "-artifact_prefix=$1/" "$1/source-maps" .
