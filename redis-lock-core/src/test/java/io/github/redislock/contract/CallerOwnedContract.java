package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.redislock.Lease;
import io.github.redislock.support.Rig;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

interface CallerOwnedContract extends Fleet {

    @Test
    default void tryLockHasOneOwnerAndNoReentry() {
        String key = key();
        assertThat(a().tryLock(key, "one", 30_000)).isTrue();
        assertThat(a().tryLock(key, "one", 30_000)).isFalse();
        assertThat(b().tryLock(key, "two", 30_000)).isFalse();
        assertThat(b().mutex(key).tryAcquire()).isEmpty();
        assertThat(b().releaseLock(key, "two")).isFalse();
        assertThat(b().releaseLock(key, "one")).isTrue();
        assertThat(a().releaseLock(key, "one")).isFalse();
        assertThat(exists(key)).isFalse();
    }

    @Test
    default void tryLockExpiresAndItsLateReleaseSparesTheNextHolder() {
        String key = key();
        long start = System.nanoTime();
        a().tryLock(key, "one", 400);
        eventually(ofSeconds(3), () -> b().tryLock(key, "two", 30_000));
        assertThat(Rig.since(start)).isGreaterThanOrEqualTo(ofMillis(400));
        assertThat(a().releaseLock(key, "one")).isFalse();
        assertThat(b().releaseLock(key, "two")).isTrue();
    }

    @Test
    default void aRequestIdThatLooksLikeAPassedDeadlineIsStillHeld() {
        String key = key();
        assertThat(a().tryLock(key, "1500000000000", 30_000)).isTrue();
        assertThat(b().tryLock(key, "other", 30_000)).isFalse();
    }

    @Test
    default void onlyTheSameDeadlineUnlocks() {
        String key = key();
        long deadline = System.currentTimeMillis() + 30_000;
        assertThat(a().lock(key, "" + deadline)).isTrue();
        assertThat(b().lock(key, "" + deadline)).isFalse();
        b().unlock(key, "" + (deadline + 1));
        assertThat(exists(key)).isTrue();
        a().unlock(key, "" + deadline);
        assertThat(exists(key)).isFalse();
    }

    @Test
    default void aPassedDeadlineAcquiresNothing() {
        String key = key();
        assertThat(a().lock(key, "" + (System.currentTimeMillis() - 1))).isFalse();
        assertThat(exists(key)).isFalse();
    }

    @Test
    default void badInputIsRefusedByNameAndWritesNothing() {
        String key = key();
        for (String bad : Arrays.asList(null, "", " \t", "x".repeat(4097), "é".repeat(2049), "a\ud800")) {
            refused("key", () -> a().tryLock(bad, "id", 1000));
            refused("key", () -> a().releaseLock(bad, "id"));
            refused("key", () -> a().lock(bad, "1999999999999"));
            refused("key", () -> a().unlock(bad, "1999999999999"));
            refused("key", () -> a().mutex(bad));
            refused("each of keys", () -> a().allOf(Arrays.asList(key, bad)));
            refused("requestId", () -> a().tryLock(key, bad, 1000));
            refused("requestId", () -> a().releaseLock(key, bad));
        }
        for (long bad : new long[] {0, -1, Long.MAX_VALUE}) {
            refused("expireMillis", () -> a().tryLock(key, "id", bad));
        }
        for (String bad : Arrays.asList(
                null, "soon", "5000", "1999999999", "1999999999999999", "-199999999999", "1.999999999e12")) {
            refused("value", () -> a().lock(key, bad));
            refused("value", () -> a().unlock(key, bad));
        }
        refused("maxWait", () -> a().mutex(key).acquire(ofMillis(-1)));
        refused("maxWait", () -> a().mutex(key).acquireAsync(null));
        refused("maxWait", () -> a().mutex(key).run(ofMillis(-1), lease -> {}));
        refused("lease", () -> a().mutex(key).renewing(ofMillis(99)));
        refused("lease", () -> a().mutex(key).expiringAfter(Duration.ZERO));
        refused("permits", () -> a().semaphore(key, 0));
        refused("keys", () -> a().allOf(List.of()));
        refused(
                "keys",
                () -> a().allOf(IntStream.range(0, 1001)
                        .mapToObj(Integer::toString)
                        .toList()));
        assertThat(exists(key)).isFalse();
    }

    @Test
    default void anyNameIsJustAName() {
        for (String name : List.of(
                "a",
                "{a}b",
                "a{}b",
                "}a{",
                "{",
                "*",
                "a b\r\n",
                "库存🔒",
                "'); redis.call('FLUSHALL') --",
                "%s\0",
                "x".repeat(4096))) {
            assertThat(a().tryLock(name, name, 30_000)).isTrue();
            assertThat(b().shared(name).tryAcquire()).isEmpty();
            assertThat(a().releaseLock(name, name)).isTrue();
            assertThat(b().semaphore(name, 2).call(Rig.LONG, Lease::key)).isEqualTo(name);
        }
    }

    private static void refused(String argument, ThrowingCallable call) {
        assertThatIllegalArgumentException().isThrownBy(call).withMessageStartingWith(argument + " ");
    }
}
