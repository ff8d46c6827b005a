package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Rig;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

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
    default void anyProcessThatKnowsTheIdCanExtendALockAndAllCanSeeWhoseItIs() {
        String key = key();
        String id = "ann\n'edits' 42 é";
        a().tryLock(key, id, 20_000);

        assertThat(b().extendLock(key, "bob", 600_000)).isFalse();
        assertThat(millisLeft(key)).isLessThanOrEqualTo(20_001);
        assertThat(b().extendLock(key, id, 600_000)).isTrue();
        assertThat(millisLeft(key)).isBetween(500_000L, 600_001L);
        assertThat(c().holderOf(key)).contains(id);
        assertThat(c().tryLock(key, "bob", 1000)).isFalse();

        assertThat(a().releaseLock(key, id)).isTrue();
        assertThat(b().extendLock(key, id, 600_000)).isFalse();
        assertThat(c().holderOf(key)).isEmpty();
        assertThat(exists(key)).isFalse();
    }

    @Test
    default void anExtensionCanShortenALockAndCannotReviveOne() {
        String key = key();
        a().tryLock(key, "7", 600_000);

        assertThat(a().extendLock(key, "7", 200)).isTrue();

        b().mutex(key)
                .run(
                        Rig.LONG,
                        lease -> assertThat(a().extendLock(key, "7", 600_000)).isFalse());
        assertThat(a().extendLock(key, "7", 600_000)).isFalse();
    }

    @Test
    default void aLockWithADeadlineGoesByThatWhenItIsExtended() {
        String key = key();
        String deadline = "" + (System.currentTimeMillis() + 20_000);
        a().lock(key, deadline);

        assertThat(b().extendLock(key, deadline, 600_000)).isTrue();

        assertThat(millisLeft(key)).isGreaterThan(500_000);
        assertThat(c().holderOf(key)).contains(deadline);
        a().unlock(key, deadline);
        assertThat(exists(key)).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    default void aLockThatNoCallerNamedHasNoIdToTell(AnyKind kind) {
        String key = key();
        kind.of(a(), key).run(Rig.LONG, lease -> assertThat(b().holderOf(key)).isEmpty());
    }

    @Test
    default void aBadExtensionChangesNothing() {
        String key = key();
        a().tryLock(key, "id", 20_000);

        for (long millis : new long[] {0, -1, Long.MAX_VALUE}) {
            assertThatThrownBy(() -> a().extendLock(key, "id", millis)).hasMessageContaining("expireMillis");
        }
        assertThatThrownBy(() -> a().extendLock(key, " ", 1000)).hasMessageContaining("requestId");
        assertThatThrownBy(() -> a().holderOf("")).isInstanceOf(IllegalArgumentException.class);

        assertThat(millisLeft(key)).isBetween(1000L, 20_001L);
    }

    private long millisLeft(String key) {
        return c().admin().describe(key).orElseThrow().millisLeft();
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
