package org.junit.jupiter.api.extension;

/** Stands in for the JUnit type while the jar is compiled, so that building needs no JUnit. It is not in the jar. */
public interface AfterTestExecutionCallback {
    void afterTestExecution(ExtensionContext context) throws Exception;
}
