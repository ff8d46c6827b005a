package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.support.Occupancy;
import io.github.redislock.support.Rig;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

interface SemaphoreContract extends Fleet {

    @Test
    default void neverMoreHoldersThanPermits() {
        String key = key();
        Occupancy occupancy = new Occupancy();
        Set<Long> tokens = ConcurrentHashMap.newKeySet();
        inParallel(12, thread -> {
            for (int i = 0; i < 20; i++) {
                any(thread).semaphore(key, 3).run(Rig.LONG, lease -> {
                    tokens.add(lease.fencingToken());
                    occupancy.visit();
                });
            }
        });
        assertThat(occupancy.most()).isLessThanOrEqualTo(3);
        assertThat(tokens).hasSize(240);
        eventually(() -> !exists(key));
    }

    @Test
    default void everyPermitIsUsableAndADeadHoldersComesBack() throws Exception {
        String key = key();
        LockHandle dying =
                a().semaphore(key, 2).expiringAfter(ofMillis(800)).tryAcquire().orElseThrow();
        try (LockHandle kept = b().semaphore(key, 2).tryAcquire().orElseThrow();
                LockHandle third = c().semaphore(key, 2).acquire(ofSeconds(5))) {
            assertThat(dying.isHeld()).isFalse();
            assertThat(List.of(kept, third)).allMatch(Lease::isHeld);
            assertThat(a().semaphore(key, 2).tryAcquire()).isEmpty();
        }
    }

    @Test
    default void whileCallersDisagreeTheSmallestSizeApplies() throws Exception {
        String key = key();
        LockHandle small = a().semaphore(key, 2).acquire(Rig.LONG);
        try (LockHandle large = b().semaphore(key, 4).tryAcquire().orElseThrow()) {
            assertThat(b().semaphore(key, 4).tryAcquire()).isEmpty();
            small.close();
            try (LockHandle rest = b().semaphore(key, 4, 3).tryAcquire().orElseThrow()) {
                assertThat(List.of(large, rest)).allMatch(Lease::isHeld);
                assertThat(c().semaphore(key, 5).tryAcquire()).isEmpty();
            }
            assertThat(a().semaphore(key, 1).tryAcquire()).isEmpty();
        }
        assertThat(exists(key)).isFalse();
    }

    @Test
    default void severalPermitsAreTakenAllOrNoneAndRenewedTogether() throws Exception {
        String key = key();
        try (LockHandle three = a().semaphore(key, 4, 3).renewing(ofMillis(600)).acquire(Rig.LONG)) {
            assertThat(b().semaphore(key, 4, 2).tryAcquire(ofMillis(800))).isEmpty();
            assertThat(c().admin().describe(key).orElseThrow().holders()).hasSize(1);
            b().semaphore(key, 4).run(Rig.LONG, lease -> three.ensureHeld());
        }
        b().semaphore(key, 4, 4).tryAcquire().orElseThrow().close();
        for (int taken : new int[] {0, -1, 5}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> a().semaphore(key, 4, taken))
                    .withMessageStartingWith("taken ");
        }
        assertThatIllegalArgumentException().isThrownBy(() -> a().semaphore(key, 5000, 1001));
    }

    @Test
    default void aLargeRequestIsNotStarvedBySmallOnes() throws Exception {
        String key = key();
        LockHandle one = a().semaphore(key, 3).acquire(Rig.LONG);
        CompletableFuture<LockHandle> large = b().semaphore(key, 3, 3).acquireAsync(Rig.LONG);
        Rig.awaitQueue(a(), key, 1);
        assertThat(c().semaphore(key, 3).tryAcquire()).isEmpty();
        assertThat(b().semaphore(key, 3).tryAcquire()).isEmpty();
        one.close();
        large.join().close();
    }
}
