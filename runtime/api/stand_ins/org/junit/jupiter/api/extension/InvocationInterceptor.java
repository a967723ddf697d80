package org.junit.jupiter.api.extension;

import java.lang.reflect.Method;

/** Stands in for the JUnit type while the jar is compiled, so that building needs no JUnit. It is not in the jar. */
public interface InvocationInterceptor {
    interface Invocation<T> {
        T proceed() throws Throwable;

        void skip();
    }

    void interceptTestMethod(Invocation<Void> invocation, ReflectiveInvocationContext<Method> call,
        ExtensionContext context) throws Throwable;

    void interceptTestTemplateMethod(Invocation<Void> invocation, ReflectiveInvocationContext<Method> call,
        ExtensionContext context) throws Throwable;

    <T> T interceptTestFactoryMethod(Invocation<T> invocation, ReflectiveInvocationContext<Method> call,
        ExtensionContext context) throws Throwable;
}
