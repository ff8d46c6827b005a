package io.github.redislock.strategy;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.support.Rig;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Expiry with no sleeping. Every period here is far longer than a test may take. */
class InMemoryTimeTest {

    @AutoClose
    final InMemoryRedisLock lock = new InMemoryRedisLock();

    @AutoClose
    final InMemoryRedisLock other = lock.anotherProcess();

    @Test
    void whatHasAFixedEndLastsUntilThenAndNoLonger() {
        lock.tryLock("named", "id", ofHours(1).toMillis());
        other.lock("deadline", "" + (System.currentTimeMillis() + ofHours(1).toMillis()));
        lock.mutex("minimum").holdingAtLeast(ofHours(1)).run(Duration.ZERO, lease -> {});
        LockHandle fixed =
                other.mutex("fixed").expiringAfter(ofHours(1)).tryAcquire().orElseThrow();
        LockHandle limited =
                lock.mutex("limited").holdingAtMost(ofHours(1)).tryAcquire().orElseThrow();
        CompletableFuture<Long> told = Rig.lossOf(fixed);

        lock.advance(ofMinutes(59));
        assertThat(lock.list(10).locks()).hasSize(5);
        assertThat(List.of(fixed, limited)).allMatch(Lease::isHeld);

        other.advance(ofMinutes(2));
        assertThat(lock.list(10).locks()).isEmpty();
        assertThat(List.of(fixed, limited)).noneMatch(Lease::isHeld);
        assertThat(told).succeedsWithin(Rig.LONG);
    }

    @Test
    void aLeaseThatRenewsItselfStaysHeldUnlessItsProcessIsCutOff() {
        LockHandle kept = lock.mutex("kept").tryAcquire().orElseThrow();
        LockHandle cutOff = other.mutex("cut off").tryAcquire().orElseThrow();
        other.setReachable(false);

        lock.advance(ofDays(1));

        assertThat(kept.isHeld()).isTrue();
        assertThat(cutOff.isHeld()).isFalse();
        assertThat(lock.list(10).locks()).extracting(LockAdmin.HeldLock::key).containsExactly("kept");
    }

    @Test
    void aKeyThatWasHeldForLongPassesStraightToItsWaiter() {
        LockHandle first = lock.mutex("k").tryAcquire().orElseThrow();
        CompletableFuture<LockHandle> second = lock.mutex("k").acquireAsync(ofHours(1));
        first.close();
        CompletableFuture<LockHandle> third = lock.mutex("k").acquireAsync(ofHours(1));
        lock.advance(ofMinutes(1));

        second.join().close();

        assertThat(other.mutex("k").tryAcquire()).isEmpty();
        assertThat(third).succeedsWithin(Rig.LONG);
    }

    @Test
    void aWaitEndsAtItsOwnTime() {
        lock.tryLock("k", "id", ofHours(2).toMillis());
        CompletableFuture<LockHandle> impatient = other.mutex("k").acquireAsync(ofHours(1));
        CompletableFuture<LockHandle> patient = other.mutex("k").acquireAsync(ofHours(3));

        lock.advance(ofHours(4));

        assertThat(impatient).failsWithin(Rig.LONG).withThrowableThat().withCauseInstanceOf(LockBusyException.class);
        assertThat(patient).succeedsWithin(Rig.LONG).matches(Lease::isHeld);
    }

    @Test
    void timeGoesOnByItselfAfterwards() {
        LockHandle fixed =
                lock.mutex("k").expiringAfter(ofHours(1)).tryAcquire().orElseThrow();
        CompletableFuture<Long> told = Rig.lossOf(fixed);

        lock.advance(ofHours(1).minusSeconds(5));

        assertThat(told).succeedsWithin(Rig.LONG);
    }

    @Test
    void timeCannotGoBackOrOverflow() {
        assertThatThrownBy(() -> lock.advance(ofSeconds(-1))).hasMessageContaining("negative");
        assertThatThrownBy(() -> lock.advance(ofDays(3651))).hasMessageContaining("3650 days");
        assertThatThrownBy(() -> IntStream.range(0, 11).forEach(decade -> lock.advance(ofDays(3650))))
                .hasMessageContaining("in all");

        assertThat(lock.tryLock("k", "id", ofDays(3650).toMillis())).isTrue();
        assertThat(other.tryLock("k", "id", 1000)).isFalse();
    }

    @Test
    void aResetFreesEveryKeyAndTellsItsHolder() {
        lock.tryLock("named", "id", ofHours(1).toMillis());
        lock.mutex("minimum").holdingAtLeast(ofHours(1)).run(Duration.ZERO, lease -> {});
        LockHandle handle = other.shared("handle").tryAcquire().orElseThrow();
        lock.setReachable(false);

        lock.reset();

        assertThat(lock.list(10).locks()).isEmpty();
        assertThat(handle.isHeld()).isFalse();
    }
}
