package jtally;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/**
 * Enforces {@link AllocationBudget}. It calls the method itself, since JUnit's own call allocates and runs only once.
 * It does so inside all other interceptors, so that it is on their thread and measures none of their work.
 */
final class BudgetExtension implements InvocationInterceptor, AfterTestExecutionCallback {
    // The ids of tests. The repetitions of a method share this extension, and may run in parallel.
    private final Set<String> measured = ConcurrentHashMap.newKeySet();

    @Override
    public void interceptTestMethod(Invocation<Void> invocation, ReflectiveInvocationContext<Method> call,
        ExtensionContext context) throws Throwable {
        LaterInterceptors.runAround(invocation, (next, rest) -> {
            next.interceptTestMethod(rest, call, context);
            return null;
        }, () -> enforce(call, context));
    }

    @Override
    public void interceptTestTemplateMethod(Invocation<Void> invocation, ReflectiveInvocationContext<Method> call,
        ExtensionContext context) throws Throwable {
        LaterInterceptors.runAround(invocation, (next, rest) -> {
            next.interceptTestTemplateMethod(rest, call, context);
            return null;
        }, () -> enforce(call, context));
    }

    @Override
    public <T> T interceptTestFactoryMethod(Invocation<T> invocation, ReflectiveInvocationContext<Method> call,
        ExtensionContext context) throws Throwable {
        return LaterInterceptors.runAround(invocation,
            (next, rest) -> next.interceptTestFactoryMethod(rest, call, context), () -> {
                throw new IllegalArgumentException(
                    "@AllocationBudget cannot measure dynamic tests. Use Allocations in each.");
            });
    }

    // JUnit calls this whatever the interceptors did.
    @Override
    public void afterTestExecution(ExtensionContext context) {
        if (!measured.remove(context.getUniqueId()) && !context.getExecutionException().isPresent()) {
            throw new IllegalStateException("@AllocationBudget measured nothing, because another extension called the"
                + " test method itself, skipped it, or hid what it threw. Use Allocations in the test.");
        }
    }

    private void enforce(ReflectiveInvocationContext<Method> call, ExtensionContext context) throws Throwable {
        Method method = call.getExecutable();
        AllocationBudget budget = method.getAnnotation(AllocationBudget.class);
        if (budget.bytes() == Long.MAX_VALUE && budget.objects() == Long.MAX_VALUE) {
            throw new IllegalArgumentException("@AllocationBudget needs bytes, objects or both");
        }
        Measurer measurer = Allocations.afterWarmUp(budget.warmUp());
        measurer = budget.allThreads() ? measurer.onAllThreads() : measurer;
        Object test = call.getTarget().orElse(null);
        Object[] arguments = call.getArguments().toArray();
        method.setAccessible(true);
        Measurement found;
        try {
            found = measurer.measure(() -> method.invoke(test, arguments));
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
        }
        measured.add(context.getUniqueId());
        measurer.check(budget.bytes(), budget.objects(), withoutReflection(found));
    }

    // What reflection allocates for the call is charged to this class. So is the test's own work, if `library=` covers it.
    private static Measurement withoutReflection(Measurement found) {
        List<Site> sites = new ArrayList<>(found.sites());
        sites.removeIf(site -> site.method().startsWith(BudgetExtension.class.getName())
            && site.allocatedIn().matches("(java|jdk|sun)\\..*"));
        return new Measurement(sites);
    }
}
