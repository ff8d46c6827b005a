package io.github.redislock.annotation;

import io.github.redislock.Limits;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.convert.DurationStyle;

/** One use of {@link RedisLocked}, parsed and checked. */
final class LockedMethod {

    final Method method;
    final Class<?> type;
    final boolean onType;
    final ResultStyle style;
    final boolean skipIfBusy;
    final LockChoice lock;

    private final String description;
    private final String name;
    private final List<KeyTemplate> templates;
    private final RedisLocked.Kind kind;
    private final int permits;
    private final @Nullable Duration maxWait;
    private final @Nullable Duration lease;
    private final @Nullable Duration minHold;

    /** Throws an {@link IllegalStateException} that names the method if anything is wrong with it. */
    LockedMethod(Method method, Class<?> type, Placement placement, ConfigurableListableBeanFactory beans) {
        RedisLocked annotation = placement.annotation();
        UnaryOperator<String> placeholders = text -> Objects.toString(beans.resolveEmbeddedValue(text), "");
        String defaultKey = (Proxy.isProxyClass(type) ? placement.declaration().getDeclaringClass() : type).getName()
                + "." + method.getName();
        this.method = method;
        this.type = type;
        this.onType = placement.onType();
        this.description = "@RedisLocked on " + defaultKey;
        try {
            require(
                    Proxy.isProxyClass(type)
                            || (method.getModifiers() & (Modifier.PRIVATE | Modifier.FINAL | Modifier.STATIC)) == 0,
                    "a proxy cannot intercept a private, final or static method");
            require(
                    (method.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
                            || method.getDeclaringClass().getPackageName().equals(type.getPackageName()),
                    "a proxy cannot intercept a package-private method that is inherited from another package");
            this.lock = new LockChoice(
                    description, placeholders.apply(annotation.lock()).strip(), beans);
            this.style = ResultStyle.of(Proxy.isProxyClass(type) ? placement.declaration() : method, type);
            this.skipIfBusy = annotation.skipIfBusy();
            require(!skipIfBusy || method.getReturnType() == void.class, "only a void method can have skipIfBusy");

            List<String> keys = annotation.value().length == 0 ? List.of(defaultKey) : List.of(annotation.value());
            this.name = String.join(", ", keys);
            this.templates = annotation.value().length == 0
                    ? List.of(KeyTemplate.constant(defaultKey))
                    : keys.stream()
                            .map(key -> KeyTemplate.parse(key, placement.declaration(), placeholders))
                            .toList();
            this.kind = annotation.kind();
            require(kind == RedisLocked.Kind.MUTEX || keys.size() == 1, "only a mutex can have several keys");
            this.permits =
                    permits(kind, placeholders.apply(annotation.permits()).strip());

            this.maxWait = duration("maxWait", placeholders.apply(annotation.maxWait()));
            this.minHold = duration("minHold", placeholders.apply(annotation.minHold()));
            this.lease = duration("lease", placeholders.apply(annotation.lease()));
            if (lease != null) {
                Limits.period("lease", lease);
            }
        } catch (RuntimeException e) {
            throw new IllegalStateException(description + ": " + e.getMessage(), e);
        }
    }

    IllegalStateException problem(String what) {
        return new IllegalStateException(description + ": " + what);
    }

    Duration maxWait(Duration configured) {
        // A job that waited would outlast the other instance's minimum hold, and run the same tick again.
        return maxWait != null ? maxWait : skipIfBusy ? Duration.ZERO : configured;
    }

    Lockable lockable(@Nullable Object[] arguments) {
        RedisLock locks = lock.get();
        Lockable lockable;
        try {
            List<String> keys = templates.stream()
                    .flatMap(template -> template.keys(arguments).stream())
                    .distinct()
                    .toList();
            require(kind == RedisLocked.Kind.MUTEX || keys.size() == 1, "'" + name + "' must give exactly one key");
            lockable = switch (kind) {
                case MUTEX -> keys.size() == 1 ? locks.mutex(keys.get(0)) : locks.allOf(keys);
                case SHARED -> locks.shared(keys.get(0));
                case SEMAPHORE -> locks.semaphore(keys.get(0), permits);
            };
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(description + ": " + e.getMessage(), e);
        }
        lockable = lease == null ? lockable : real(lockable).renewing(lease);
        lockable = minHold == null ? lockable : real(lockable).holdingAtLeast(minHold);
        return real(real(lockable).named(name));
    }

    private Lockable real(@Nullable Lockable lockable) {
        if (lockable == null) {
            throw lock.mocked();
        }
        return lockable;
    }

    private static int permits(RedisLocked.Kind kind, String text) {
        if (kind != RedisLocked.Kind.SEMAPHORE) {
            require(text.isEmpty(), "permits needs kind = SEMAPHORE");
            return 0;
        }
        require(text.matches("[1-9][0-9]{0,8}"), "a semaphore needs permits above zero, but has '" + text + "'");
        return Integer.parseInt(text);
    }

    private static @Nullable Duration duration(String attribute, String text) {
        if (text.isBlank()) {
            return null;
        }
        Duration value;
        try {
            value = DurationStyle.detectAndParse(text.strip());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    attribute + " must be a duration such as 500ms or 10s, but is '" + text + "'", e);
        }
        require(!value.isNegative(), attribute + " must not be negative");
        return value;
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalArgumentException(otherwise);
        }
    }
}
