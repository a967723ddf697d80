package jtally;

import java.lang.reflect.Field;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.InvocationInterceptor.Invocation;

/**
 * Runs the rest of JUnit's chain of interceptors with another call of the test method at its end.
 *
 * <p>JUnit lets an interceptor proceed once or skip, and a skip drops the interceptors after it. A warm-up needs several
 * calls, all within whatever the others set up. JUnit has no API that lists them, so this reads the chain's private
 * links, which are the same in JUnit 5 and 6. It changes none of them.
 */
final class LaterInterceptors<T> {
    /** Calls the method of an interceptor that suits the kind of test. */
    interface Interception<T> {
        T apply(InvocationInterceptor interceptor, Invocation<T> rest) throws Throwable;
    }

    private static final String PACKAGE = "org.junit.jupiter.engine.execution";
    private static final String LINK = PACKAGE + ".InvocationInterceptorChain$InterceptedInvocation";
    private static final String END = PACKAGE + ".InvocationInterceptorChain$ValidatingInvocation";

    private final Invocation<T> original;
    private final Interception<T> interception;
    private final Block<Throwable> call;

    private LaterInterceptors(Invocation<T> original, Interception<T> interception, Block<Throwable> call) {
        this.original = original;
        this.interception = interception;
        this.call = call;
    }

    /** `call` runs in place of JUnit's own, unless one of the interceptors skips it. */
    static <T> T runAround(Invocation<T> invocation, Interception<T> interception, Block<Throwable> call)
        throws Throwable {
        return new LaterInterceptors<>(invocation, interception, call).new Link(invocation).proceed();
    }

    private static Object read(Object link, String name) {
        try {
            Field field = link.getClass().getDeclaredField(name);
            field.setAccessible(true);
            return field.get(link);
        } catch (ReflectiveOperationException | RuntimeException hidden) {
            throw new IllegalStateException("@AllocationBudget cannot run the extensions that come after it. Put it after"
                + " them, or on the module path add --add-opens org.junit.jupiter.engine/" + PACKAGE + "=jtally", hidden);
        }
    }

    private final class Link implements Invocation<T> {
        private final Object link;

        Link(Object link) {
            this.link = link;
        }

        @Override
        public T proceed() throws Throwable {
            String kind = link.getClass().getName();
            if (kind.equals(LINK)) {
                InvocationInterceptor next = (InvocationInterceptor) read(link, "interceptor");
                return interception.apply(next, new Link(read(link, "invocation")));
            }
            if (!kind.equals(END)) {
                throw new IllegalStateException("@AllocationBudget does not know this JUnit's " + kind
                    + ". Use Allocations in the test.");
            }
            original.skip();
            call.run();
            return null;
        }

        @Override
        public void skip() {
            original.skip();
        }
    }
}
