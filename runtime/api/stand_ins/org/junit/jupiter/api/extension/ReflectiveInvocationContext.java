package org.junit.jupiter.api.extension;

import java.lang.reflect.Executable;
import java.util.List;
import java.util.Optional;

/** Stands in for the JUnit type while the jar is compiled, so that building needs no JUnit. It is not in the jar. */
public interface ReflectiveInvocationContext<T extends Executable> {
    T getExecutable();

    List<Object> getArguments();

    Optional<Object> getTarget();
}
