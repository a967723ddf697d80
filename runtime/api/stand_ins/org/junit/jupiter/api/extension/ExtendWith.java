package org.junit.jupiter.api.extension;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Stands in for the JUnit type while the jar is compiled, so that building needs no JUnit. It is not in the jar. */
@Retention(RetentionPolicy.RUNTIME)
public @interface ExtendWith {
    Class<?>[] value();
}
