# shellcheck shell=bash

# hard_classes: prints the folder of HardClasses' own classes, having written sound/ and unlinkable/ into $SCRATCH.
hard_classes() {
    local classes asm=/usr/share/java/asm.jar
    classes=$(fixture_classes rewriter/hard any -cp $asm)
    [[ -d $SCRATCH/unlinkable ]] || (cd "$SCRATCH" && "$(java_of "$DEFAULT_JDK")" -cp "$classes:$asm" HardClasses)
    echo "$classes"
}
