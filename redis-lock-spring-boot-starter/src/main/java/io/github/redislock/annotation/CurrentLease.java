package io.github.redislock.annotation;

import io.github.redislock.Lease;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.util.ReflectionUtils;

/** Gives the body of a {@link RedisLocked} method its lease. */
public final class CurrentLease {

    private record Call(Method method, Lease lease) {}

    private static final ThreadLocal<@Nullable Call> CURRENT = new ThreadLocal<>();
    private static final StackWalker STACK = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    private CurrentLease() {}

    /**
     * Returns the lease of the innermost annotated method running on this thread. A method that returns a future or a
     * publisher must ask before it returns.
     *
     * @throws IllegalStateException if there is none, or if that method was called past its proxy
     */
    public static Lease get() {
        Call call = CURRENT.get();
        if (call == null || bypassedSince(call)) {
            throw new IllegalStateException(
                    "No @RedisLocked lock covers this call. The annotation works only on a Spring "
                            + "bean called through its proxy: not through 'this', on an object made with 'new', or on another thread");
        }
        return call.lease();
    }

    static @Nullable Object proceed(MethodInvocation invocation, Lease lease) throws Throwable {
        Call outer = CURRENT.get();
        CURRENT.set(new Call(BridgeMethodResolver.findBridgedMethod(invocation.getMethod()), lease));
        try {
            return invocation.proceed();
        } finally {
            CURRENT.set(outer);
        }
    }

    /** One annotated method that calls another through {@code this} must not lend it a lease on the wrong key. */
    private static boolean bypassedSince(Call call) {
        return STACK.walk(frames -> frames.skip(2)
                .takeWhile(frame -> frame.getDeclaringClass() != CurrentLease.class)
                .filter(frame -> !frame.getMethodName().equals(call.method().getName()))
                .anyMatch(CurrentLease::isAnnotated));
    }

    private static boolean isAnnotated(StackWalker.StackFrame frame) {
        Method method = ReflectionUtils.findMethod(
                frame.getDeclaringClass(),
                frame.getMethodName(),
                frame.getMethodType().parameterArray());
        return method != null && LockedMethod.isAnnotatedItself(method);
    }
}
