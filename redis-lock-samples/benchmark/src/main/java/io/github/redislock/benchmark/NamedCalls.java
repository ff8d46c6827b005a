package io.github.redislock.benchmark;

import io.github.redislock.RedisLock;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The calls on jobs and edit locks. Each finds what it asks for, which the first call for a key sets up. */
final class NamedCalls {

    private static final long EXPIRY_MILLIS = 600_000;

    private NamedCalls() {}

    static Locker get(StringRedisTemplate redis) {
        return after(
                key -> redis.opsForValue().set(key, "id"),
                key -> redis.opsForValue().get(key) != null);
    }

    static Locker tickThatHasRun(RedisLock lock) {
        return after(
                key -> lock.job("over:" + key).runOnce(Instant.EPOCH, lease -> {}),
                key -> !lock.job("over:" + key).runOnce(Instant.EPOCH, lease -> {}));
    }

    static Locker newTick(RedisLock lock) {
        AtomicLong ticks = new AtomicLong();
        return (key, work) ->
                lock.job("new:" + key).runOnce(Instant.ofEpochSecond(ticks.incrementAndGet()), lease -> work.run());
    }

    static Locker lastRun(RedisLock lock) {
        return after(
                key -> lock.job("last:" + key).runOnce(Instant.EPOCH, lease -> {}),
                key -> lock.job("last:" + key).lastRun().isPresent());
    }

    static Locker holderOf(RedisLock lock) {
        return after(
                key -> lock.tryLock("whose:" + key, "id", EXPIRY_MILLIS),
                key -> lock.holderOf("whose:" + key).isPresent());
    }

    static Locker extendLock(RedisLock lock) {
        return after(
                key -> lock.tryLock("edit:" + key, "id", EXPIRY_MILLIS),
                key -> lock.extendLock("edit:" + key, "id", EXPIRY_MILLIS));
    }

    private static Locker after(Consumer<String> setUp, Predicate<String> call) {
        Set<String> ready = ConcurrentHashMap.newKeySet();
        return (key, work) -> {
            if (ready.add(key)) {
                setUp.accept(key);
            }
            if (!call.test(key)) {
                throw new IllegalStateException("The call for " + key + " gave the wrong answer");
            }
            work.run();
        };
    }
}
