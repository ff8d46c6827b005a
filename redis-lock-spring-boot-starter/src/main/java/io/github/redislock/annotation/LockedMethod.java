package io.github.redislock.annotation;

import io.github.redislock.Job;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.util.Assert;
import org.springframework.util.function.SingletonSupplier;

/** One use of {@link RedisLocked}, parsed and checked. */
final class LockedMethod {

    final Method method;
    final Class<?> type;
    final boolean onType;
    final boolean suspending;
    final ResultStyle style;
    final LockChoice lock;
    final @Nullable WhenBusy whenBusy;

    private final String description;
    private final LockRequest request;
    private final @Nullable LockCondition condition;
    private final @Nullable Duration maxWait;

    /** Read late, because a schedule may refer to beans. */
    private final @Nullable SingletonSupplier<Ticks> ticks;

    /** The key that names its job, before any expression in it is evaluated; or empty. */
    private final String job;

    private final ConfigurableListableBeanFactory beans;

    /** Throws an {@link IllegalStateException} that names the method if anything is wrong with it. */
    LockedMethod(Method method, Class<?> type, Placement placement, ConfigurableListableBeanFactory beans) {
        RedisLocked annotation = placement.annotation();
        UnaryOperator<String> placeholders = text -> Objects.toString(beans.resolveEmbeddedValue(text), "");
        Method declared = Proxy.isProxyClass(type) ? placement.declaration() : method;
        String defaultKey =
                (Proxy.isProxyClass(type) ? declared.getDeclaringClass() : type).getName() + "." + method.getName();
        this.method = method;
        this.type = type;
        this.beans = beans;
        this.onType = placement.onType();
        this.suspending = KotlinDetector.isSuspendingFunction(declared);
        this.description = "@RedisLocked on " + defaultKey;
        try {
            checkInterceptable(declared, type);
            Parameters parameters = Parameters.of(placement.declaration(), beans);
            boolean skip = annotation.skipIfBusy() || annotation.oncePerTick();
            this.style = ResultStyle.of(declared, type);
            this.lock = new LockChoice(
                    description, placeholders.apply(annotation.lock()).strip(), beans);
            this.request = new LockRequest(annotation, defaultKey, parameters, placeholders);
            String when = placeholders.apply(annotation.condition()).strip();
            this.condition = when.isEmpty() ? null : LockCondition.parse(when, parameters);
            if (annotation.oncePerTick()) {
                require(!Ticks.schedulesOf(method).isEmpty(), "oncePerTick needs @Scheduled");
                require(
                        annotation.value().length > 0,
                        "oncePerTick needs a name, so that renaming the method does not start a second job. To go on with the job that it has had, give it value = \""
                                + defaultKey + "\"");
                require(method.getReturnType() == void.class, "oncePerTick needs a void method that does not suspend");
                require(
                        annotation.kind() == RedisLocked.Kind.MUTEX
                                && annotation.minHold().isEmpty(),
                        "oncePerTick needs a mutex with no minHold");
            }
            this.job = annotation.oncePerTick()
                    ? Stream.of(annotation.value())
                            .map(placeholders)
                            .sorted()
                            .findFirst()
                            .orElseThrow()
                    : "";
            this.ticks = annotation.oncePerTick() ? SingletonSupplier.of(() -> Ticks.of(method, beans)) : null;
            this.whenBusy = WhenBusy.of(declared, type, style, skip, annotation.fallback());
            Duration given = LockRequest.duration("maxWait", placeholders.apply(annotation.maxWait()));
            // A job that waited would outlast the other instance's minimum hold, and run the same tick again.
            this.maxWait = given != null || !skip ? given : annotation.oncePerTick() ? Job.MAX_WAIT : Duration.ZERO;
        } catch (RuntimeException e) {
            throw new IllegalStateException(description + ": " + e.getMessage(), e);
        }
    }

    /** Checks what needs other beans, once they have all been made. */
    void checkBeans() {
        lock.get();
        try {
            Optional.ofNullable(ticks).ifPresent(SingletonSupplier::obtain);
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException(description + ": " + e.getMessage(), e);
        }
    }

    IllegalStateException problem(String what) {
        return new IllegalStateException(description + ": " + what);
    }

    boolean isKotlin() {
        return suspending || style == ResultStyle.FLOW;
    }

    /** Returns what is equal for two methods that would take each other's ticks. */
    Optional<List<Object>> job() {
        return job.isEmpty() ? Optional.empty() : Optional.of(List.of(lock.get(), job));
    }

    @Nullable
    Ticks ticks() {
        return ticks == null ? null : ticks.obtain();
    }

    void callAgain(ProxyMethodInvocation call, Duration after) {
        beans.getBean(RepeatedCalls.class).repeat(this, call, after);
    }

    /** Returns null if the condition says that this call needs no lock. */
    @Nullable
    LockedCall call(ProxyMethodInvocation invocation, Duration defaultWait) {
        try {
            if (condition != null && !condition.holds(invocation.getArguments())) {
                return null;
            }
            List<String> keys = request.keys(invocation.getArguments());
            return new LockedCall(
                    this, invocation, keys, request.lockable(lock, keys), maxWait != null ? maxWait : defaultWait);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(description + ": " + e.getMessage(), e);
        }
    }

    private static void checkInterceptable(Method method, Class<?> type) {
        require(
                (method.getModifiers() & (Modifier.PRIVATE | Modifier.FINAL | Modifier.STATIC)) == 0,
                "a proxy cannot intercept a private, final or static method");
        require(
                (method.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
                        || method.getDeclaringClass().getPackageName().equals(type.getPackageName()),
                "a proxy cannot intercept a package-private method that is inherited from another package");
    }

    private static void require(boolean condition, String otherwise) {
        Assert.isTrue(condition, otherwise);
    }
}
