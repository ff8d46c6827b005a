package io.github.redislock.annotation;

import io.github.redislock.Limits;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.Assert;

/** The lock that an annotation describes: its keys, its kind and its times. */
final class LockRequest {

    private final String name;
    private final List<KeyTemplate> templates;
    private final RedisLocked.Kind kind;
    private final int permits;
    private final boolean freshReads;
    private final boolean releaseOnFailure;
    private final @Nullable Duration lease;
    private final @Nullable Duration minHold;
    private final @Nullable Duration maxHold;

    LockRequest(RedisLocked annotation, String defaultKey, Parameters parameters, UnaryOperator<String> placeholders) {
        List<String> keys = List.of(annotation.value());
        this.name = keys.isEmpty() ? defaultKey : String.join(", ", keys);
        this.templates = keys.isEmpty()
                ? List.of(KeyTemplate.constant(defaultKey, parameters))
                : keys.stream()
                        .map(key -> KeyTemplate.parse(key, parameters, placeholders))
                        .toList();
        this.kind = annotation.kind();
        this.freshReads = annotation.freshReads();
        Assert.isTrue(kind == RedisLocked.Kind.MUTEX || keys.size() < 2, "only a mutex can have several keys");
        this.permits = permits(kind, placeholders.apply(annotation.permits()).strip());
        this.minHold = duration("minHold", placeholders.apply(annotation.minHold()));
        this.releaseOnFailure = annotation.releaseOnFailure();
        Assert.isTrue(!releaseOnFailure || minHold != null, "releaseOnFailure needs a minHold");
        this.lease = period("lease", placeholders.apply(annotation.lease()));
        this.maxHold = period("maxHold", placeholders.apply(annotation.maxHold()));
    }

    /** Returns null for a blank text. */
    static @Nullable Duration duration(String attribute, String text) {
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
        Assert.isTrue(!value.isNegative(), attribute + " must not be negative");
        return value;
    }

    List<String> keys(@Nullable Object[] arguments) {
        List<String> keys = templates.size() == 1
                ? templates.get(0).keys(arguments)
                : templates.stream()
                        .flatMap(template -> template.keys(arguments).stream())
                        .distinct()
                        .toList();
        Assert.isTrue(
                kind == RedisLocked.Kind.MUTEX || keys.size() == 1, () -> "'" + name + "' must give exactly one key");
        return keys;
    }

    Lockable lockable(LockChoice choice, List<String> keys) {
        RedisLock lock = choice.get();
        Lockable lockable = choice.real(
                switch (kind) {
                    case MUTEX -> keys.size() == 1 ? lock.mutex(keys.get(0)) : lock.allOf(keys);
                    case SHARED -> lock.shared(keys.get(0));
                    case SEMAPHORE -> lock.semaphore(keys.get(0), permits);
                });
        lockable = lease == null ? lockable : choice.real(lockable.renewing(lease));
        lockable = minHold == null ? lockable : choice.real(lockable.holdingAtLeast(minHold));
        lockable = releaseOnFailure ? choice.real(lockable.releasingOnFailure()) : lockable;
        lockable = maxHold == null ? lockable : choice.real(lockable.holdingAtMost(maxHold));
        lockable = freshReads ? lockable : choice.real(lockable.withoutFreshReads());
        return choice.real(lockable.named(name));
    }

    private static @Nullable Duration period(String attribute, String text) {
        Duration value = duration(attribute, text);
        return value == null ? null : Limits.period(attribute, value);
    }

    private static int permits(RedisLocked.Kind kind, String text) {
        if (kind != RedisLocked.Kind.SEMAPHORE) {
            Assert.isTrue(text.isEmpty(), "permits needs kind = SEMAPHORE");
            return 0;
        }
        Assert.isTrue(text.matches("[1-9][0-9]{0,8}"), "a semaphore needs permits above zero, but has '" + text + "'");
        return Integer.parseInt(text);
    }
}
