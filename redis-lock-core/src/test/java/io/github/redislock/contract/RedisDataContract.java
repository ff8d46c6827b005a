package io.github.redislock.contract;

import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.core.StringRedisTemplate;

/** What other clients of the same Redis see, and what the lock makes of their keys. */
interface RedisDataContract extends Fleet {

    StringRedisTemplate redis();

    Stack stack();

    @Override
    default void takeAway(String key) {
        redis().delete("lock:" + key);
    }

    @Override
    default boolean exists(String key) {
        return redis().hasKey("lock:" + key);
    }

    @Test
    default void tryLockStoresWhatItsProtocolPromises() {
        String key = key();
        long before = System.currentTimeMillis();
        a().tryLock(key, "request 1", 30_000);
        String value = redis().opsForValue().get("lock:" + key);
        long ttl = redis().getExpire("lock:" + key, MILLISECONDS);
        if (stack().isToken()) {
            assertThat(value).isEqualTo("request 1");
            assertThat(ttl).isBetween(20_000L, 30_000L);
        } else {
            assertThat(Long.parseLong(value)).isBetween(before + 30_000, System.currentTimeMillis() + 30_000);
            assertThat(ttl).isBetween(30_001L, 35_000L);
        }
    }

    @Test
    default void anOlderClientsDeadlineIsHonouredAndThenTakenOver() throws Exception {
        String key = key();
        long deadline = System.currentTimeMillis() + 400;
        redis().opsForValue().set("lock:" + key, "" + deadline);
        try (LockHandle handle = a().mutex(key).acquire(Rig.LONG)) {
            assertThat(System.currentTimeMillis()).isGreaterThan(deadline);
            assertThat(redis().getExpire("lock:" + handle.key())).isPositive();
        }
    }

    @Test
    default void whatIsNotALockIsNeverTouched() {
        String text = key();
        String list = key();
        redis().opsForValue().set("lock:" + text, "42");
        redis().opsForList().leftPush("lock:" + list, "42");
        for (String key : List.of(text, list)) {
            List<ThrowingCallable> calls = List.of(
                    () -> a().tryLock(key, "42", 1000),
                    () -> a().releaseLock(key, "42"),
                    () -> a().lock(key, "" + (System.currentTimeMillis() + 5000)),
                    () -> a().unlock(key, "" + System.currentTimeMillis()),
                    () -> a().mutex(key).acquire(Rig.LONG),
                    () -> a().shared(key).acquire(Rig.LONG),
                    () -> a().semaphore(key, 2).tryAcquire(),
                    () -> a().allOf(List.of(key, "0" + key)).acquire(Rig.LONG));
            calls.forEach(call -> assertThatThrownBy(call)
                    .isExactlyInstanceOf(LockException.class)
                    .hasMessageContaining("lock:" + key));
            assertThat(Rig.admin(a()).forceRelease(key)).isFalse();
        }
        assertThat(redis().opsForValue().get("lock:" + text)).isEqualTo("42");
        assertThat(redis().opsForList().range("lock:" + list, 0, -1)).containsExactly("42");
    }

    @Test
    default void lockStoresItsDeadline() {
        String key = key();
        String deadline = "" + (System.currentTimeMillis() + 30_000);
        a().lock(key, deadline);
        assertThat(redis().opsForValue().get("lock:" + key)).isEqualTo(deadline);
    }

    @Test
    default void readersLookLikeALockToOtherClients() {
        String key = key();
        a().shared(key).run(Rig.LONG, lease -> {
            assertThat(redis().opsForValue().setIfAbsent("lock:" + key, "id", ofSeconds(1)))
                    .isFalse();
            String value = redis().opsForValue().get("lock:" + key);
            assertThat(Long.parseLong(value)).isGreaterThan(System.currentTimeMillis());
            assertThat(c().releaseLock(key, value)).isFalse();
        });
    }

    @Test
    default void operatorsNeitherSeeNorTouchOtherData() {
        String foreign = key();
        redis().opsForValue().set("lock:" + foreign, "a cached value", ofSeconds(30));
        assertThat(c().admin().list(1000).locks()).noneMatch(lock -> lock.key().equals(foreign));
        assertThat(c().admin().forceRelease(foreign)).isFalse();
        assertThat(exists(foreign)).isTrue();
    }
}
