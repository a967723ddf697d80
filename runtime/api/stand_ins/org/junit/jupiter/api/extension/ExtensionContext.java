package org.junit.jupiter.api.extension;

import java.util.Optional;

/** Stands in for the JUnit type while the jar is compiled, so that building needs no JUnit. It is not in the jar. */
public interface ExtensionContext {
    String getUniqueId();

    Optional<Throwable> getExecutionException();
}
